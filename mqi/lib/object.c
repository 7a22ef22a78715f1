// The verbs that open, close, inquire about and subscribe to objects.
#include "call.h"
#include "registration.h"

enum { MAX_SELECTORS = 256 };

struct argument *send_od(struct call *call, void *original) {
  struct argument *argument = send_structure(call, &OD, original);
  const MQOD *od = argument->copy;
  send_string(call, original, &od->ObjectString, MQRC_OBJECT_STRING_ERROR);
  send_string(call, original, &od->SelectionString, MQRC_SELECTION_STRING_ERROR);
  send_buffer(call, referent(original, od->ObjectRecPtr, od->ObjectRecOffset), od->RecsPresent * (MQINT64)sizeof(MQOR),
              MQRC_OBJECT_RECORDS_ERROR, MQRC_RECS_PRESENT_ERROR);
  return argument;
}

void expect_od(struct call *call, struct argument *argument) {
  MQOD *od = argument->copy;
  expect_structure(call, argument);
  expect_string(call, argument, &od->ResObjectString, MQRC_RES_OBJECT_STRING_ERROR);
}

void MQOPEN(MQHCONN hconn, PMQVOID od, MQLONG options, PMQHOBJ hobj, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_long(&call, options);
  struct argument *object = send_od(&call, od);
  expect_long(&call, hobj, MQRC_HOBJ_ERROR);
  expect_od(&call, object);
  struct outcome outcome = call_run(&call, hconn, VERB_OPEN);
  if (outcome.completion == MQCC_FAILED && hobj != NULL) {
    *hobj = MQHO_UNUSABLE_HOBJ;
  }
  report(compCode, reason, outcome);
}
SECOND_NAME(MQOPEN);

void MQCLOSE(MQHCONN hconn, PMQHOBJ hobj, MQLONG options, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  MQHOBJ closing = hobj == NULL ? MQHO_UNUSABLE_HOBJ : *hobj;
  send_long(&call, closing);
  send_long(&call, options);
  expect_long(&call, hobj, MQRC_HOBJ_ERROR);
  struct connection *c;
  struct outcome outcome = failure(connection_enter(hconn, VERB_CLOSE, &c));
  if (outcome.reason == MQRC_NONE) {
    outcome = call_exchange(&call, c, VERB_CLOSE);
    if (outcome.completion != MQCC_FAILED) {
      registrations_remove(&c->registrations, closing);
    }
    connection_leave(c);
  }
  report(compCode, reason, outcome);
}
SECOND_NAME(MQCLOSE);

static void send_selectors(struct call *call, MQHOBJ hobj, MQLONG count, const MQLONG *selectors) {
  send_long(call, hobj);
  require(call, count <= MAX_SELECTORS, MQRC_SELECTOR_LIMIT_EXCEEDED);
  send_buffer(call, selectors, count * (MQINT64)sizeof(MQLONG), MQRC_SELECTOR_ERROR, MQRC_SELECTOR_COUNT_ERROR);
}

void MQINQ(MQHCONN hconn, MQHOBJ hobj, MQLONG selectorCount, PMQLONG selectors, MQLONG intCount, PMQLONG ints,
           MQLONG charLength, PMQCHAR chars, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_selectors(&call, hobj, selectorCount, selectors);
  send_long(&call, intCount);
  send_long(&call, charLength);
  expect_buffer(&call, ints, intCount * (MQINT64)sizeof(MQLONG), MQRC_INT_ATTRS_ARRAY_ERROR, MQRC_INT_ATTR_COUNT_ERROR);
  expect_buffer(&call, chars, charLength, MQRC_CHAR_ATTRS_ERROR, MQRC_CHAR_ATTR_LENGTH_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_INQ));
}
SECOND_NAME(MQINQ);

void MQSET(MQHCONN hconn, MQHOBJ hobj, MQLONG selectorCount, PMQLONG selectors, MQLONG intCount, PMQLONG ints,
           MQLONG charLength, PMQCHAR chars, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_selectors(&call, hobj, selectorCount, selectors);
  send_buffer(&call, ints, intCount * (MQINT64)sizeof(MQLONG), MQRC_INT_ATTRS_ARRAY_ERROR, MQRC_INT_ATTR_COUNT_ERROR);
  send_buffer(&call, chars, charLength, MQRC_CHAR_ATTRS_ERROR, MQRC_CHAR_ATTR_LENGTH_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_SET));
}
SECOND_NAME(MQSET);

void MQSUB(MQHCONN hconn, PMQVOID sd, PMQHOBJ hobj, PMQHOBJ hsub, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_long(&call, hobj == NULL ? MQHO_NONE : *hobj);
  struct argument *argument = send_structure(&call, &SD, sd);
  MQSD *copy = argument->copy;
  expect_long(&call, hobj, MQRC_HOBJ_ERROR);
  expect_long(&call, hsub, MQRC_HOBJ_ERROR);
  expect_structure(&call, argument);
  const struct {
    MQCHARV *string;
    MQLONG error;
  } strings[] = {{&copy->ObjectString, MQRC_OBJECT_STRING_ERROR},
                 {&copy->SubName, MQRC_SUB_NAME_ERROR},
                 {&copy->SubUserData, MQRC_SUB_USER_DATA_ERROR},
                 {&copy->SelectionString, MQRC_SELECTION_STRING_ERROR}};
  for (size_t n = 0; n < sizeof strings / sizeof *strings; n++) {
    send_string(&call, sd, strings[n].string, strings[n].error);
    expect_string(&call, argument, strings[n].string, strings[n].error);
  }
  expect_string(&call, argument, &copy->ResObjectString, MQRC_RES_OBJECT_STRING_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_SUB));
}
SECOND_NAME(MQSUB);

void MQSUBRQ(MQHCONN hconn, MQHOBJ hsub, MQLONG action, PMQVOID sro, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_long(&call, hsub);
  send_long(&call, action);
  expect_structure(&call, send_optional(&call, &SRO, sro));
  report(compCode, reason, call_run(&call, hconn, VERB_SUBRQ));
}
SECOND_NAME(MQSUBRQ);
