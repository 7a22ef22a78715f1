// The verbs as COBOL calls them. Each passes its call on to the C library, and returns 0 for RETURN-CODE.
#include "byteorder.h"

#include <layouts.h>
#include <string.h>

// Declares the C library's verb, and defines the one that COBOL calls under the same exported name.
#define VERB(name, ...)                                                                                      \
  extern __typeof__(name) troika_##name __attribute__((visibility("default")));                              \
  __attribute__((visibility("default"))) int cobol_##name(__VA_ARGS__, void *cc, void *rc) __asm__(#name); \
  int cobol_##name(__VA_ARGS__, void *cc, void *rc)

#define PLACES(name) static const struct place name##_PLACES[] = {MQ##name##_NUMBERS{0, 0}}
PLACES(BMHO); PLACES(BNO); PLACES(BO); PLACES(CD); PLACES(CHARV); PLACES(CMHO); PLACES(CNO); PLACES(CSP);
PLACES(DMHO); PLACES(DMPO); PLACES(GMO); PLACES(IMPO); PLACES(MD); PLACES(MHBO); PLACES(OD); PLACES(PD); PLACES(PMO);
PLACES(SCO); PLACES(SD); PLACES(SMPO); PLACES(SRO); PLACES(STS);

// What a verb's caller passed, and what it is to be told.
struct cobol_call {
  struct turned turned;
  MQLONG completion, reason;
};

#define TURN(name, structure) turn_structure(&call.turned, &name, name##_PLACES, structure)
#define TURN_NAME(name) turn_places(&call.turned, CHARV_PLACES, name, sizeof(MQCHARV))
#define TURN_LONG(item) turn_array(&call.turned, item, 1, sizeof(MQLONG))
#define TURN_HMSG(item) turn_array(&call.turned, item, 1, sizeof(MQHMSG))
#define CODES cc == NULL ? NULL : &call.completion, rc == NULL ? NULL : &call.reason

static void store(void *item, MQLONG number) {
  if (item != NULL) {
    memcpy(item, &number, sizeof number);
    reverse(item, sizeof number);
  }
}

static int finish(struct cobol_call *call, void *cc, void *rc) {
  turn_back(&call->turned);
  store(cc, call->completion);
  store(rc, call->reason);
  return 0;
}

// A verb reads a length before it turns anything, since the same item may be passed as an output too.

VERB(MQCONN, void *name, void *hconn) {
  struct cobol_call call = {0};
  TURN_LONG(hconn);
  troika_MQCONN(name, hconn, CODES);
  return finish(&call, cc, rc);
}

VERB(MQCONNX, void *name, void *cno, void *hconn) {
  struct cobol_call call = {0};
  MQCNO copy = {0};
  size_t length = TURN(CNO, cno);
  if (length > 0) {
    memcpy(&copy, cno, length);
  }
  TURN(CD, referent(cno, copy.ClientConnPtr, copy.ClientConnOffset));
  TURN(SCO, referent(cno, copy.SSLConfigPtr, copy.SSLConfigOffset));
  TURN(CSP, referent(cno, copy.SecurityParmsPtr, copy.SecurityParmsOffset));
  TURN(BNO, referent(cno, copy.BalanceParmsPtr, copy.BalanceParmsOffset));
  TURN_LONG(hconn);
  troika_MQCONNX(name, cno, hconn, CODES);
  return finish(&call, cc, rc);
}

VERB(MQDISC, void *hconn) {
  struct cobol_call call = {0};
  TURN_LONG(hconn);
  troika_MQDISC(hconn, CODES);
  return finish(&call, cc, rc);
}

VERB(MQOPEN, void *hconn, void *od, void *options, void *hobj) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), chosen = long_at(options);
  TURN(OD, od);
  TURN_LONG(hobj);
  troika_MQOPEN(connection, od, chosen, hobj, CODES);
  return finish(&call, cc, rc);
}

VERB(MQCLOSE, void *hconn, void *hobj, void *options) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), chosen = long_at(options);
  TURN_LONG(hobj);
  troika_MQCLOSE(connection, hobj, chosen, CODES);
  return finish(&call, cc, rc);
}

// MQINQ and MQSET use at most one integer for each selector, and refuse more than 256 selectors.
static int attributes(__typeof__(MQINQ) *verb, void *hconn, void *hobj, void *selectorCount, void *selectors,
                      void *intCount, void *ints, void *charLength, void *chars, void *cc, void *rc) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), object = long_at(hobj), asked = long_at(selectorCount),
         numbers = long_at(intCount), length = long_at(charLength);
  if (asked <= 256) {
    turn_array(&call.turned, selectors, asked, sizeof(MQLONG));
    turn_array(&call.turned, ints, numbers < asked ? numbers : asked, sizeof(MQLONG));
  }
  verb(connection, object, asked, selectors, numbers, ints, length, chars, CODES);
  return finish(&call, cc, rc);
}

VERB(MQINQ, void *hconn, void *hobj, void *count, void *selectors, void *intCount, void *ints, void *length,
     void *chars) {
  return attributes(troika_MQINQ, hconn, hobj, count, selectors, intCount, ints, length, chars, cc, rc);
}

VERB(MQSET, void *hconn, void *hobj, void *count, void *selectors, void *intCount, void *ints, void *length,
     void *chars) {
  return attributes(troika_MQSET, hconn, hobj, count, selectors, intCount, ints, length, chars, cc, rc);
}

VERB(MQSUB, void *hconn, void *sd, void *hobj, void *hsub) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn);
  TURN(SD, sd);
  TURN_LONG(hobj);
  TURN_LONG(hsub);
  troika_MQSUB(connection, sd, hobj, hsub, CODES);
  return finish(&call, cc, rc);
}

VERB(MQSUBRQ, void *hconn, void *hsub, void *action, void *sro) {
  struct cobol_call call = {0};
  TURN(SRO, sro);
  troika_MQSUBRQ(long_at(hconn), long_at(hsub), long_at(action), sro, CODES);
  return finish(&call, cc, rc);
}

VERB(MQPUT, void *hconn, void *hobj, void *md, void *pmo, void *length, void *buffer) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), object = long_at(hobj), size = long_at(length);
  TURN(MD, md);
  TURN(PMO, pmo);
  troika_MQPUT(connection, object, md, pmo, size, buffer, CODES);
  return finish(&call, cc, rc);
}

VERB(MQPUT1, void *hconn, void *od, void *md, void *pmo, void *length, void *buffer) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), size = long_at(length);
  TURN(OD, od);
  TURN(MD, md);
  TURN(PMO, pmo);
  troika_MQPUT1(connection, od, md, pmo, size, buffer, CODES);
  return finish(&call, cc, rc);
}

VERB(MQGET, void *hconn, void *hobj, void *md, void *gmo, void *length, void *buffer, void *dataLength) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), object = long_at(hobj), size = long_at(length);
  TURN(MD, md);
  TURN(GMO, gmo);
  TURN_LONG(dataLength);
  troika_MQGET(connection, object, md, gmo, size, buffer, dataLength, CODES);
  return finish(&call, cc, rc);
}

VERB(MQBEGIN, void *hconn, void *bo) {
  struct cobol_call call = {0};
  TURN(BO, bo);
  troika_MQBEGIN(long_at(hconn), bo, CODES);
  return finish(&call, cc, rc);
}

VERB(MQCMIT, void *hconn) {
  struct cobol_call call = {0};
  troika_MQCMIT(long_at(hconn), CODES);
  return finish(&call, cc, rc);
}

VERB(MQBACK, void *hconn) {
  struct cobol_call call = {0};
  troika_MQBACK(long_at(hconn), CODES);
  return finish(&call, cc, rc);
}

VERB(MQSTAT, void *hconn, void *type, void *sts) {
  struct cobol_call call = {0};
  TURN(STS, sts);
  troika_MQSTAT(long_at(hconn), long_at(type), sts, CODES);
  return finish(&call, cc, rc);
}

// The C library cannot call a COBOL program back.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
VERB(MQCB, void *hconn, void *operation, void *cbd, void *hobj, void *md, void *gmo) {
  return finish(&(struct cobol_call){.completion = MQCC_FAILED, .reason = MQRC_FUNCTION_NOT_SUPPORTED}, cc, rc);
}

VERB(MQCTL, void *hconn, void *operation, void *ctlo) {
  return finish(&(struct cobol_call){.completion = MQCC_FAILED, .reason = MQRC_FUNCTION_NOT_SUPPORTED}, cc, rc);
}
#pragma GCC diagnostic pop

VERB(MQCRTMH, void *hconn, void *cmho, void *hmsg) {
  struct cobol_call call = {0};
  TURN(CMHO, cmho);
  TURN_HMSG(hmsg);
  troika_MQCRTMH(long_at(hconn), cmho, hmsg, CODES);
  return finish(&call, cc, rc);
}

VERB(MQDLTMH, void *hconn, void *hmsg, void *dmho) {
  struct cobol_call call = {0};
  TURN_HMSG(hmsg);
  TURN(DMHO, dmho);
  troika_MQDLTMH(long_at(hconn), hmsg, dmho, CODES);
  return finish(&call, cc, rc);
}

// GnuCOBOL keeps floating-point items in the processor's order.
static bool is_binary(MQLONG type, MQLONG length) {
  return (type == MQTYPE_INT16 && length == 2) || (type == MQTYPE_INT64 && length == 8) ||
         ((type == MQTYPE_INT32 || type == MQTYPE_BOOLEAN) && length == 4);
}

// The values of properties are turned here, so the C library is told that they are in its own encoding.
VERB(MQSETMP, void *hconn, void *hmsg, void *smpo, void *name, void *pd, void *type, void *length, void *value) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), kind = long_at(type), size = long_at(length);
  MQHMSG message = hmsg_at(hmsg);
  MQSMPO options = {0};
  if (TURN(SMPO, smpo) > 0) {
    memcpy(&options, smpo, sizeof options);
    options.ValueEncoding = MQENC_NATIVE;
  }
  TURN_NAME(name);
  TURN(PD, pd);
  turn_array(&call.turned, value, is_binary(kind, size), (size_t)size);
  troika_MQSETMP(connection, message, &options, name, pd, kind, size, value, CODES);
  return finish(&call, cc, rc);
}

VERB(MQINQMP, void *hconn, void *hmsg, void *impo, void *name, void *pd, void *type, void *length, void *value,
     void *dataLength) {
  struct cobol_call call = {0};
  MQLONG connection = long_at(hconn), size = long_at(length), encoding = 0;
  MQHMSG message = hmsg_at(hmsg);
  MQIMPO *options = TURN(IMPO, impo) > 0 ? impo : NULL;
  if (options != NULL) {
    encoding = options->RequestedEncoding;
    options->RequestedEncoding = MQENC_NATIVE;
  }
  TURN_NAME(name);
  TURN(PD, pd);
  TURN_LONG(type);
  TURN_LONG(dataLength);
  troika_MQINQMP(connection, message, options, name, pd, type, size, value, dataLength, CODES);
  if (options != NULL) {
    options->RequestedEncoding = options->ReturnedEncoding = encoding;
  }
  finish(&call, cc, rc);
  if (call.completion != MQCC_FAILED && long_at(dataLength) <= size && is_binary(long_at(type), long_at(dataLength))) {
    reverse(value, (size_t)long_at(dataLength));
  }
  return 0;
}

VERB(MQDLTMP, void *hconn, void *hmsg, void *dmpo, void *name) {
  struct cobol_call call = {0};
  TURN(DMPO, dmpo);
  TURN_NAME(name);
  troika_MQDLTMP(long_at(hconn), hmsg_at(hmsg), dmpo, name, CODES);
  return finish(&call, cc, rc);
}

VERB(MQMHBUF, void *hconn, void *hmsg, void *mhbo, void *name, void *md, void *length, void *buffer,
     void *dataLength) {
  struct cobol_call call = {0};
  MQLONG size = long_at(length);
  TURN(MHBO, mhbo);
  TURN_NAME(name);
  TURN(MD, md);
  TURN_LONG(dataLength);
  troika_MQMHBUF(long_at(hconn), hmsg_at(hmsg), mhbo, name, md, size, buffer, dataLength, CODES);
  return finish(&call, cc, rc);
}

VERB(MQBUFMH, void *hconn, void *hmsg, void *bmho, void *md, void *length, void *buffer, void *dataLength) {
  struct cobol_call call = {0};
  MQLONG size = long_at(length);
  TURN(BMHO, bmho);
  TURN(MD, md);
  TURN_LONG(dataLength);
  troika_MQBUFMH(long_at(hconn), hmsg_at(hmsg), bmho, md, size, buffer, dataLength, CODES);
  return finish(&call, cc, rc);
}
