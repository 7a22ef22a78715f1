// The verbs of message handles and their properties.
#include "call.h"

#include <string.h>

static void send_name(struct call *call, const void *name) {
  MQCHARV string = {0};
  require(call, name != NULL, MQRC_PROPERTY_NAME_ERROR);
  if (name != NULL) {
    memcpy(&string, name, sizeof string);
  }
  require(call, string.VSLength >= MQVS_NULL_TERMINATED, MQRC_PROPERTY_NAME_LENGTH_ERR);
  send_string(call, name, &string, MQRC_PROPERTY_NAME_ERROR);
}

void MQCRTMH(MQHCONN hconn, PMQVOID cmho, PMQHMSG hmsg, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_structure(&call, &CMHO, cmho);
  require(&call, hmsg != NULL, MQRC_HMSG_ERROR);
  expect_bytes(&call, hmsg, sizeof *hmsg);
  report(compCode, reason, call_run(&call, hconn, VERB_CRTMH));
}
SECOND_NAME(MQCRTMH);

void MQDLTMH(MQHCONN hconn, PMQHMSG hmsg, PMQVOID dmho, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  require(&call, hmsg != NULL, MQRC_HMSG_ERROR);
  send_bytes(&call, hmsg, sizeof *hmsg);
  send_structure(&call, &DMHO, dmho);
  struct outcome outcome = call_run(&call, hconn, VERB_DLTMH);
  if (outcome.completion != MQCC_FAILED && hmsg != NULL) {
    *hmsg = MQHM_UNUSABLE_HMSG;
  }
  report(compCode, reason, outcome);
}
SECOND_NAME(MQDLTMH);

void MQSETMP(MQHCONN hconn, MQHMSG hmsg, PMQVOID smpo, PMQVOID name, PMQVOID pd, MQLONG type, MQLONG length,
             PMQVOID value, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_hmsg(&call, hmsg);
  send_structure(&call, &SMPO, smpo);
  send_name(&call, name);
  expect_structure(&call, send_structure(&call, &PD, pd));
  send_long(&call, type);
  if (type == MQTYPE_STRING && length == MQVL_NULL_TERMINATED) {
    require(&call, value != NULL, MQRC_BUFFER_ERROR);
    length = value == NULL ? 0 : (MQLONG)strnlen(value, MAX_DATA + 1);
  }
  send_buffer(&call, value, length, MQRC_BUFFER_ERROR, MQRC_BUFFER_LENGTH_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_SETMP));
}
SECOND_NAME(MQSETMP);

void MQINQMP(MQHCONN hconn, MQHMSG hmsg, PMQVOID impo, PMQVOID name, PMQVOID pd, PMQLONG type, MQLONG length,
             PMQVOID value, PMQLONG dataLength, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_hmsg(&call, hmsg);
  struct argument *options = send_structure(&call, &IMPO, impo);
  MQIMPO *copy = options->copy;
  send_name(&call, name);
  expect_structure(&call, options);
  expect_string(&call, options, &copy->ReturnedName, MQRC_IMPO_ERROR);
  expect_structure(&call, send_structure(&call, &PD, pd));
  send_long(&call, type == NULL ? MQTYPE_AS_SET : *type);
  send_long(&call, length);
  expect_long(&call, type, MQRC_PROPERTY_TYPE_ERROR);
  expect_long(&call, dataLength, MQRC_DATA_LENGTH_ERROR);
  expect_buffer(&call, value, length, MQRC_BUFFER_ERROR, MQRC_BUFFER_LENGTH_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_INQMP));
}
SECOND_NAME(MQINQMP);

void MQDLTMP(MQHCONN hconn, MQHMSG hmsg, PMQVOID dmpo, PMQVOID name, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_hmsg(&call, hmsg);
  send_structure(&call, &DMPO, dmpo);
  send_name(&call, name);
  report(compCode, reason, call_run(&call, hconn, VERB_DLTMP));
}
SECOND_NAME(MQDLTMP);

void MQMHBUF(MQHCONN hconn, MQHMSG hmsg, PMQVOID mhbo, PMQVOID name, PMQVOID md, MQLONG length, PMQVOID buffer,
             PMQLONG dataLength, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_hmsg(&call, hmsg);
  send_structure(&call, &MHBO, mhbo);
  send_name(&call, name);
  expect_structure(&call, send_structure(&call, &MD, md));
  send_long(&call, length);
  expect_long(&call, dataLength, MQRC_DATA_LENGTH_ERROR);
  expect_buffer(&call, buffer, length, MQRC_BUFFER_ERROR, MQRC_BUFFER_LENGTH_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_MHBUF));
}
SECOND_NAME(MQMHBUF);

void MQBUFMH(MQHCONN hconn, MQHMSG hmsg, PMQVOID bmho, PMQVOID md, MQLONG length, PMQVOID buffer, PMQLONG dataLength,
             PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_hmsg(&call, hmsg);
  send_structure(&call, &BMHO, bmho);
  expect_structure(&call, send_structure(&call, &MD, md));
  send_buffer(&call, buffer, length, MQRC_BUFFER_ERROR, MQRC_BUFFER_LENGTH_ERROR);
  expect_long(&call, dataLength, MQRC_DATA_LENGTH_ERROR);
  expect_bytes(&call, buffer, (size_t)length);
  report(compCode, reason, call_run(&call, hconn, VERB_BUFMH));
}
SECOND_NAME(MQBUFMH);
