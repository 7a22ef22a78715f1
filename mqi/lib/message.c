// The verbs that put and get messages, and end units of work.
#include "call.h"

// From these versions of the options, a message handle may stand in for the descriptor.
enum { PMO_WITH_HANDLES = MQPMO_LENGTH_3, GMO_WITH_HANDLE = MQGMO_LENGTH_4 };

static void send_message(struct call *call, void *md, void *pmo, MQLONG length, const void *buffer) {
  struct argument *descriptor = send_optional(call, &MD, md), *options = send_structure(call, &PMO, pmo);
  require(call, md != NULL || options->length >= PMO_WITH_HANDLES, MQRC_MD_ERROR);
  require(call, length <= MAX_DATA, MQRC_DATA_LENGTH_ERROR);
  send_buffer(call, buffer, length, MQRC_BUFFER_ERROR, MQRC_BUFFER_LENGTH_ERROR);
  expect_structure(call, descriptor);
  expect_structure(call, options);
}

void MQPUT(MQHCONN hconn, MQHOBJ hobj, PMQVOID md, PMQVOID pmo, MQLONG length, PMQVOID buffer, PMQLONG compCode,
           PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_long(&call, hobj);
  send_message(&call, md, pmo, length, buffer);
  report(compCode, reason, call_run(&call, hconn, VERB_PUT));
}
SECOND_NAME(MQPUT);

void MQPUT1(MQHCONN hconn, PMQVOID od, PMQVOID md, PMQVOID pmo, MQLONG length, PMQVOID buffer, PMQLONG compCode,
            PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  expect_od(&call, send_od(&call, od));
  send_message(&call, md, pmo, length, buffer);
  report(compCode, reason, call_run(&call, hconn, VERB_PUT1));
}
SECOND_NAME(MQPUT1);

void MQGET(MQHCONN hconn, MQHOBJ hobj, PMQVOID md, PMQVOID gmo, MQLONG length, PMQVOID buffer, PMQLONG dataLength,
           PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_long(&call, hobj);
  struct argument *descriptor = send_optional(&call, &MD, md), *options = send_structure(&call, &GMO, gmo);
  require(&call, md != NULL || options->length >= GMO_WITH_HANDLE, MQRC_MD_ERROR);
  send_long(&call, length);
  expect_structure(&call, descriptor);
  expect_structure(&call, options);
  expect_long(&call, dataLength, MQRC_DATA_LENGTH_ERROR);
  expect_buffer(&call, buffer, length, MQRC_BUFFER_ERROR, MQRC_BUFFER_LENGTH_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_GET));
}
SECOND_NAME(MQGET);

void MQBEGIN(MQHCONN hconn, PMQVOID bo, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  require(&call, bo == NULL || layout_length(&BO, bo, false) > 0, MQRC_BO_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_BEGIN));
}
SECOND_NAME(MQBEGIN);

void MQCMIT(MQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  report(compCode, reason, call_run(&call, hconn, VERB_CMIT));
}
SECOND_NAME(MQCMIT);

void MQBACK(MQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  report(compCode, reason, call_run(&call, hconn, VERB_BACK));
}
SECOND_NAME(MQBACK);

void MQSTAT(MQHCONN hconn, MQLONG type, PMQVOID sts, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  send_long(&call, type);
  struct argument *argument = send_structure(&call, &STS, sts);
  MQSTS *copy = argument->copy;
  expect_structure(&call, argument);
  expect_string(&call, argument, &copy->ObjectString, MQRC_OBJECT_STRING_ERROR);
  expect_string(&call, argument, &copy->SubName, MQRC_SUB_NAME_ERROR);
  report(compCode, reason, call_run(&call, hconn, VERB_STAT));
}
SECOND_NAME(MQSTAT);
