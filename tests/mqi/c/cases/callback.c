// MQCB and MQCTL.
#include "../check.h"
#include "agent.h"

#include <signal.h>
#include <stdatomic.h>

struct heard {
  // What the callback asks of MQCTL after each message, if anything. MQOP_DEREGISTER stands for MQDISC.
  MQLONG then;
  atomic_int messages, calls[16], event;
};

static MQCTLO ctlo = {MQCTLO_DEFAULT};

// Messages are "0", "1" and so on, and each is committed here.
static void consume(MQHCONN hconn, const MQMD *md, const MQGMO *gmo, const char *data, const MQCBC *context) {
  struct heard *heard = context->CallbackArea;
  heard->calls[context->CallType]++;
  if (context->CallType == MQCBCT_EVENT_CALL) {
    heard->event = context->Reason;
  } else if (context->CallType == MQCBCT_MSG_REMOVED) {
    CHECK(md->Persistence == MQPER_PERSISTENT && gmo->ReturnedLength == 1 && context->DataLength == 1);
    CHECK(data[0] == '0' + heard->messages && context->ConnectionArea == &ctlo);
    OK(MQCMIT(hconn, CODES));
    if (heard->then == MQOP_DEREGISTER) {
      OK(MQDISC(&hconn, CODES));
    } else if (heard->then != 0) {
      OK(MQCTL(hconn, heard->then, &ctlo, CODES));
    }
    heard->messages++;
  }
}

static MQHOBJ listen(MQHCONN hconn, struct heard *heard, MQLONG options) {
  MQHOBJ q = open_own(hconn);
  MQCBD cbd = {MQCBD_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  ctlo.ConnectionArea = &ctlo;
  cbd.CallbackFunction = (MQPTR)consume;
  cbd.CallbackArea = heard;
  cbd.Options = options;
  gmo.Options = MQGMO_SYNCPOINT | MQGMO_WAIT;
  gmo.WaitInterval = MQWI_UNLIMITED;
  OK(MQCB(hconn, MQOP_REGISTER, &cbd, q, &(MQMD){MQMD_DEFAULT}, &gmo, CODES));
  return q;
}

CASE(a_consumer_is_started_suspended_and_stopped) {
  static struct heard heard;
  MQHCONN hconn = connect_with(0), other = connect_with(MQCNO_HANDLE_SHARE_BLOCK);
  MQHOBJ out = open_own(other);
  MQHOBJ q =
      listen(hconn, &heard, MQCBDO_REGISTER_CALL | MQCBDO_START_CALL | MQCBDO_STOP_CALL | MQCBDO_DEREGISTER_CALL);
  CHECK(heard.calls[MQCBCT_REGISTER_CALL] == 1);
  OK(MQCTL(hconn, MQOP_START, &ctlo, CODES));
  GIVES(MQRC_HCONN_ASYNC_ACTIVE, put_text(hconn, q, "x", 0));
  OK(put_text(other, out, "0", 0));
  AWAIT(heard.messages == 1);
  OK(MQCTL(hconn, MQOP_SUSPEND, &ctlo, CODES));
  OK(put_text(hconn, q, "1", 0));
  CHECK(depth(hconn, q) == 1 && heard.messages == 1);
  OK(MQCTL(hconn, MQOP_RESUME, &ctlo, CODES));
  AWAIT(heard.messages == 2);
  for (int n = 0; n < 20; n++) {
    OK(MQCTL(hconn, MQOP_STOP, &ctlo, CODES));
    OK(MQCTL(hconn, MQOP_START, &ctlo, CODES));
  }
  OK(put_text(other, out, "2", 0));
  AWAIT(heard.messages == 3);
  OK(MQDISC(&hconn, CODES));
  CHECK(heard.calls[MQCBCT_START_CALL] == 21 && heard.calls[MQCBCT_STOP_CALL] >= 20);
  CHECK(heard.calls[MQCBCT_DEREGISTER_CALL] == 1 && heard.event == 0 && depth(other, out) == 0);
}

// The binding for Node.js works in this way.
CASE(a_callback_suspends_and_another_thread_resumes) {
  static struct heard heard = {.then = MQOP_SUSPEND};
  MQHCONN hconn = connect_with(MQCNO_HANDLE_SHARE_NO_BLOCK);
  MQHOBJ q = listen(hconn, &heard, 0);
  for (int n = 0; n < 9; n++) {
    OK(put_text(hconn, q, (char[]){(char)('0' + n), 0}, 0));
    OK(MQCTL(hconn, n == 0 ? MQOP_START : MQOP_RESUME, &ctlo, CODES));
    AWAIT(heard.messages == n + 1);
  }
  OK(MQDISC(&hconn, CODES));
}

CASE(start_and_wait) {
  static struct heard heard = {.then = MQOP_STOP};
  MQHCONN hconn = connect_with(0);
  GIVES(MQRC_NO_CALLBACKS_ACTIVE, MQCTL(hconn, MQOP_START_WAIT, &ctlo, CODES));
  MQHOBJ q = listen(hconn, &heard, 0);
  OK(put_text(hconn, q, "0", 0));
  OK(put_text(hconn, q, "1", 0));
  OK(MQCTL(hconn, MQOP_START_WAIT, &ctlo, CODES));
  CHECK(heard.messages == 1 && depth(hconn, q) == 1);
  heard.then = MQOP_DEREGISTER;
  OK(MQCTL(hconn, MQOP_START_WAIT, &ctlo, CODES));
  CHECK(heard.messages == 2 && heard.event == 0);
  GIVES(MQRC_HCONN_ERROR, MQCMIT(hconn, CODES));
}

CASE(a_consumer_hears_that_the_agent_has_died) {
  static struct heard heard;
  mark_agent();
  MQHCONN hconn = connect_with(0);
  listen(hconn, &heard, 0);
  OK(MQCTL(hconn, MQOP_START, &ctlo, CODES));
  pid_t agent = own_agent();
  CHECK(agent > 0 && kill(agent, SIGKILL) == 0);
  AWAIT(heard.event == MQRC_CONNECTION_BROKEN);
  GIVES(MQRC_CONNECTION_BROKEN, MQDISC(&hconn, CODES));
}
