// MQCB and MQCTL, and the running of the program's callbacks.
#include "call.h"
#include "registration.h"

#include <signal.h>
#include <stdlib.h>

static void invoke(struct connection *c, enum activity activity, MQPTR function, MQMD *md, MQGMO *gmo, void *data,
                   MQCBC *context) {
  enum activity before = c->activity;
  c->activity = activity;
  ((PMQCB_FUNCTION)function)(c->handle, md, gmo, data, context);
  c->activity = before;
}

bool run_callback(struct connection *c, const struct frame *frame) {
  enum { FUNCTION, CONTEXT, DESCRIPTOR, OPTIONS, DATA };
  MQPTR function = NULL;
  MQCBC context = {MQCBC_DEFAULT};
  MQMD md = {MQMD_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  const uint32_t *lengths = frame->lengths;
  char *data = calloc(1, (size_t)lengths[DATA] + 1);
  bool alive = data != NULL && frame->count <= DATA + 1 &&
               frame_take(&c->stream, lengths[FUNCTION], &function, sizeof function) &&
               frame_take(&c->stream, lengths[CONTEXT], &context, sizeof context) &&
               frame_take(&c->stream, lengths[DESCRIPTOR], &md, sizeof md) &&
               frame_take(&c->stream, lengths[OPTIONS], &gmo, sizeof gmo) &&
               frame_take(&c->stream, lengths[DATA], data, lengths[DATA]) && function != NULL;
  if (alive) {
    invoke(c, frame->code == ANSWER_EVENT ? IN_EVENT : IN_CALLBACK, function, lengths[DESCRIPTOR] > 0 ? &md : NULL,
           lengths[OPTIONS] > 0 ? &gmo : NULL, lengths[DATA] > 0 ? data : NULL, &context);
  }
  free(data);
  struct iovec returned = {&context, sizeof context};
  return alive && (frame->code == ANSWER_EVENT || frame_send(&c->stream, VERB_RETURN, &returned, 1));
}

// Tells the event handler, or without one every consumer, that the agent has gone.
static void announce_break(struct connection *c) {
  struct registration *all = c->registrations;
  c->registrations = NULL;
  bool has_handler = false;
  for (const struct registration *r = all; r != NULL; r = r->next) {
    has_handler |= r->hobj == MQHO_NONE;
  }
  for (const struct registration *r = all; r != NULL; r = r->next) {
    if (has_handler == (r->hobj == MQHO_NONE)) {
      MQCBC context = {{MQCBC_STRUC_ID_ARRAY}, MQCBC_VERSION_2, MQCBCT_EVENT_CALL, r->hobj, r->area, c->connection_area,
                       MQCC_FAILED, MQRC_CONNECTION_BROKEN, MQCS_STOPPED, 0, 0, 0, 0};
      invoke(c, IN_CALLBACK, r->function, NULL, NULL, NULL, &context);
    }
  }
  registrations_free(all);
}

// Makes a call whose reply gives the state of delivery. Only a dead agent leaves that out of a reply to DISPATCH.
static struct outcome control(struct call *call, struct connection *c, enum verb verb) {
  MQLONG state = -1;
  expect_bytes(call, &state, sizeof state);
  struct outcome outcome = call_exchange(call, c, verb);
  if (state >= STOPPED) {
    connection_set_delivery(c, (enum delivery)state);
  } else if (verb == VERB_DISPATCH || outcome.reason == MQRC_CONNECTION_BROKEN) {
    connection_set_delivery(c, STOPPED);
  }
  if (state < STOPPED && verb == VERB_DISPATCH && !connection_is_closed(c)) {
    announce_break(c);
  }
  return outcome;
}

static struct outcome dispatch(struct connection *c, bool own_thread) {
  struct outcome outcome = {MQCC_OK, MQRC_NONE};
  while (connection_await_dispatch(c, own_thread)) {
    struct call call;
    call_init(&call, &outcome.completion, &outcome.reason);
    outcome = control(&call, c, VERB_DISPATCH);
    if (connection_is_closed(c)) { // by a callback's MQDISC
      outcome = (struct outcome){MQCC_OK, MQRC_NONE};
    }
    connection_leave(c);
  }
  return outcome;
}

static void *dispatch_on_thread(void *c) {
  dispatch(c, true);
  return NULL;
}

// The thread takes no signals but those that its own faults raise.
static bool start_thread(struct connection *c) {
  if (!connection_add_dispatcher(c, true)) {
    return true;
  }
  sigset_t blocked, before;
  sigfillset(&blocked);
  const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP};
  for (size_t n = 0; n < sizeof faults / sizeof *faults; n++) {
    sigdelset(&blocked, faults[n]);
  }
  pthread_t thread;
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  bool started = pthread_create(&thread, NULL, dispatch_on_thread, c) == 0;
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  if (started) {
    pthread_detach(thread);
  } else {
    connection_end_dispatcher(c, true);
  }
  return started;
}

static struct outcome send_control(struct connection *c, MQLONG operation, void *ctlo, struct call *call) {
  send_long(call, operation);
  const MQCTLO *options = send_structure(call, &CTLO, ctlo)->copy;
  struct outcome outcome = control(call, c, VERB_CTL);
  if (operation == MQOP_START && outcome.completion != MQCC_FAILED) {
    c->connection_area = options->ConnectionArea;
  }
  return outcome;
}

void MQCTL(MQHCONN hconn, MQLONG operation, PMQVOID ctlo, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  struct connection *c;
  struct outcome outcome = failure(connection_enter(hconn, VERB_CTL, &c));
  if (outcome.reason != MQRC_NONE) {
    report(compCode, reason, outcome);
    return;
  }
  bool wait = operation == MQOP_START_WAIT;
  require(&call, !wait || c->activity != IN_CALLBACK, MQRC_OPERATION_ERROR);
  outcome = send_control(c, wait ? MQOP_START : operation, ctlo, &call);
  bool started = outcome.completion != MQCC_FAILED && (wait || operation == MQOP_START || operation == MQOP_RESUME);
  if (started && wait) {
    connection_add_dispatcher(c, false);
  } else if (started && !start_thread(c)) {
    call_init(&call, compCode, reason);
    send_control(c, MQOP_STOP, ctlo, &call);
    outcome = failure(MQRC_RESOURCE_PROBLEM);
  }
  connection_leave(c);
  report(compCode, reason, started && wait ? dispatch(c, false) : outcome);
}
SECOND_NAME(MQCTL);

void MQCB(MQHCONN hconn, MQLONG operation, PMQVOID cbd, MQHOBJ hobj, PMQVOID md, PMQVOID gmo, PMQLONG compCode,
          PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  bool registering = (operation & MQOP_REGISTER) != 0;
  send_long(&call, operation);
  const MQCBD *callback = (registering ? send_structure : send_optional)(&call, &CBD, cbd)->copy;
  bool is_handler = callback->CallbackType == MQCBT_EVENT_HANDLER, consumes = registering && !is_handler;
  send_long(&call, hobj);
  send_optional(&call, &MD, consumes ? md : NULL);
  send_optional(&call, &GMO, consumes ? gmo : NULL);
  if (registering) {
    require(&call, callback->CallbackName[0] == '\0' || callback->CallbackName[0] == ' ', MQRC_MODULE_NOT_FOUND);
    require(&call, callback->CallbackFunction != NULL, MQRC_CALLBACK_ROUTINE_ERROR);
  }
  struct connection *c;
  struct outcome outcome = failure(connection_enter(hconn, VERB_CB, &c));
  if (outcome.reason == MQRC_NONE) {
    outcome = call_exchange(&call, c, VERB_CB);
    if (outcome.completion != MQCC_FAILED && registering) {
      registrations_add(&c->registrations, is_handler ? MQHO_NONE : hobj, callback);
    } else if (outcome.completion != MQCC_FAILED && operation == MQOP_DEREGISTER) {
      registrations_remove(&c->registrations, is_handler ? MQHO_NONE : hobj);
    }
    connection_leave(c);
  }
  report(compCode, reason, outcome);
}
SECOND_NAME(MQCB);
