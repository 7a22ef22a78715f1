#include "call.h"

#include <string.h>
#include <sys/socket.h>

// No name, topic string or selector is this long. The agent knows each one's own limit.
enum { MAX_STRING = 1 << 20 };

struct outcome failure(MQLONG reason) { return (struct outcome){MQCC_FAILED, reason}; }

void report(PMQLONG completion, PMQLONG reason, struct outcome outcome) {
  if (completion != NULL) {
    *completion = outcome.completion;
  }
  if (reason != NULL) {
    *reason = outcome.reason;
  }
}

// A call whose outcome could not be reported is not made.
void call_init(struct call *call, const MQLONG *completion, const MQLONG *reason) {
  call->refusal = completion == NULL || reason == NULL ? MQRC_PARAMETER_MISSING : MQRC_NONE;
  call->sent = call->expected = call->held = 0;
  call->used = 0;
}

void require(struct call *call, bool condition, MQLONG otherwise) {
  if (!condition && call->refusal == MQRC_NONE) {
    call->refusal = otherwise;
  }
}

void send_bytes(struct call *call, const void *bytes, size_t length) {
  call->parts[call->sent++] = (struct iovec){(void *)bytes, length};
}

void send_hmsg(struct call *call, MQHMSG hmsg) {
  call->numbers[call->sent] = hmsg;
  send_bytes(call, &call->numbers[call->sent], sizeof hmsg);
}

void send_long(struct call *call, MQLONG number) {
  call->numbers[call->sent] = number;
  send_bytes(call, &call->numbers[call->sent], sizeof number);
}

void send_buffer(struct call *call, const void *buffer, MQINT64 length, MQLONG bad_address, MQLONG bad_length) {
  require(call, length >= 0 && length <= MAX_DATA, bad_length);
  require(call, buffer != NULL || length == 0, bad_address);
  send_bytes(call, buffer, (size_t)length);
}

struct argument *send_optional(struct call *call, const struct layout *layout, void *structure) {
  struct argument *argument = &call->arguments[call->held++];
  *argument = (struct argument){structure, call->copies + call->used, layout_length(layout, structure, false), false};
  call->used += (layout->size + 7) / 8 * 8;
  memset(argument->copy, 0, layout->size);
  if (structure != NULL) {
    require(call, argument->length > 0, layout->error);
    memcpy(argument->copy, structure, argument->length);
  }
  send_bytes(call, argument->copy, argument->length);
  return argument;
}

struct argument *send_structure(struct call *call, const struct layout *layout, void *structure) {
  require(call, structure != NULL, layout->error);
  return send_optional(call, layout, structure);
}

static MQINT64 string_length(const char *text, const MQCHARV *string) {
  if (string->VSLength != MQVS_NULL_TERMINATED) {
    return string->VSLength;
  }
  return text == NULL ? 0 : (MQINT64)strnlen(text, MAX_STRING + 1);
}

void send_string(struct call *call, const void *base, const MQCHARV *string, MQLONG error) {
  const char *text = referent(base, string->VSPtr, string->VSOffset);
  MQINT64 length = string_length(text, string);
  require(call, length <= MAX_STRING, error);
  send_buffer(call, text, length, error, error);
}

void expect_bytes(struct call *call, void *into, size_t room) {
  call->outputs[call->expected++] = (struct iovec){into, room};
}

void expect_long(struct call *call, PMQLONG into, MQLONG if_null) {
  require(call, into != NULL, if_null);
  expect_bytes(call, into, sizeof *into);
}

void expect_buffer(struct call *call, void *into, MQINT64 room, MQLONG bad_address, MQLONG bad_length) {
  require(call, room >= 0, bad_length);
  require(call, into != NULL || room == 0, bad_address);
  expect_bytes(call, into, (size_t)room);
}

void expect_structure(struct call *call, struct argument *argument) {
  argument->returned = true;
  expect_bytes(call, argument->copy, argument->length);
}

void expect_string(struct call *call, const struct argument *owner, const MQCHARV *string, MQLONG error) {
  char *buffer = referent(owner->original, string->VSPtr, string->VSOffset);
  expect_buffer(call, buffer, string->VSBufSize, error, error);
}

// A structure that has not changed is not written, so threads may share it and it may be constant.
static void copy_back(const struct call *call) {
  for (unsigned n = 0; n < call->held; n++) {
    const struct argument *argument = &call->arguments[n];
    if (argument->returned && argument->length > 0 && memcmp(argument->original, argument->copy, argument->length)) {
      memcpy(argument->original, argument->copy, argument->length);
    }
  }
}

static bool take_reply(const struct call *call, struct stream *stream, const struct frame *frame, struct outcome *to) {
  bool whole = frame->lengths[0] == sizeof *to && frame_take(stream, sizeof *to, to, sizeof *to);
  for (unsigned n = 1; whole && n < frame->count; n++) {
    struct iovec output = n <= call->expected ? call->outputs[n - 1] : (struct iovec){NULL, 0};
    whole = frame_take(stream, frame->lengths[n], output.iov_base, output.iov_len);
  }
  return whole;
}

static bool round_trip(const struct call *call, struct connection *c, enum verb verb, struct outcome *outcome) {
  struct frame frame;
  bool alive = frame_send(&c->stream, verb, call->parts, call->sent);
  while (alive && frame_begin(&c->stream, &frame)) {
    if (frame.code == ANSWER_REPLY) {
      return take_reply(call, &c->stream, &frame, outcome);
    }
    alive = run_callback(c, &frame);
  }
  return false;
}

struct outcome call_exchange(struct call *call, struct connection *c, enum verb verb) {
  if (call->refusal != MQRC_NONE) {
    return failure(call->refusal);
  }
  struct outcome outcome;
  enum activity before = c->activity;
  c->activity = IN_CALL;
  if (round_trip(call, c, verb, &outcome)) {
    copy_back(call);
  } else {
    // The call may or may not have taken effect, which is what this reason means.
    outcome = failure(MQRC_CONNECTION_BROKEN);
    shutdown(c->stream.socket, SHUT_RDWR);
  }
  c->activity = before;
  return outcome;
}

struct outcome call_run(struct call *call, MQHCONN hconn, enum verb verb) {
  struct connection *c;
  MQLONG reason = connection_enter(hconn, verb, &c);
  if (reason != MQRC_NONE) {
    return failure(reason);
  }
  struct outcome outcome = call_exchange(call, c, verb);
  connection_leave(c);
  return outcome;
}
