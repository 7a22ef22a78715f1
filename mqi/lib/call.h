// One MQI call. A verb lists what it sends and what it expects back, in the protocol's order, and then runs the call.
// The first check that fails gives the reason code, and then nothing is sent, so a verb need not test after each step.
#ifndef CALL_H
#define CALL_H

#include "layout.h"

// Declares the second name by which the client and COBOL libraries, whose verbs have the same names, reach a verb.
#define SECOND_NAME(verb) extern __typeof__(verb) troika_##verb __attribute__((alias(#verb), visibility("default")))

struct outcome {
  MQLONG completion, reason;
};

// An argument is a structure of the program's, with a copy that has the newest version's size. Fields beyond the
// program's version are zero in the copy, and so are all of them if the structure is absent or bad.
struct argument {
  void *original, *copy;
  size_t length;
  bool returned;
};

struct call {
  MQLONG refusal;
  unsigned sent, expected, held;
  struct iovec parts[MAX_PARTS];
  MQINT64 numbers[MAX_PARTS];
  struct iovec outputs[MAX_PARTS];
  struct argument arguments[6];
  size_t used;
  _Alignas(MQINT64) char copies[sizeof(MQCNO) + sizeof(MQCD) + sizeof(MQSCO) + sizeof(MQCSP) + 64];
};

struct outcome failure(MQLONG reason);
void report(PMQLONG completion, PMQLONG reason, struct outcome);

void call_init(struct call *, const MQLONG *completion, const MQLONG *reason);
void require(struct call *, bool condition, MQLONG otherwise);

void send_bytes(struct call *, const void *, size_t);
void send_long(struct call *, MQLONG);
void send_hmsg(struct call *, MQHMSG);
// Sends a buffer of the program's, and gives one reason for a bad address and another for a bad length.
void send_buffer(struct call *, const void *, MQINT64 length, MQLONG bad_address, MQLONG bad_length);
struct argument *send_structure(struct call *, const struct layout *, void *);
struct argument *send_optional(struct call *, const struct layout *, void *);
// Sends an MQCHARV's text. Its offset counts from the base.
void send_string(struct call *, const void *base, const MQCHARV *, MQLONG error);

void expect_bytes(struct call *, void *, size_t room);
void expect_long(struct call *, PMQLONG, MQLONG if_null);
void expect_buffer(struct call *, void *, MQINT64 room, MQLONG bad_address, MQLONG bad_length);
void expect_structure(struct call *, struct argument *);
// Expects the text of an MQCHARV in the argument's copy.
void expect_string(struct call *, const struct argument *, const MQCHARV *, MQLONG error);

// Makes the round trip on a connection that the caller holds, running the callbacks that come meanwhile.
struct outcome call_exchange(struct call *, struct connection *, enum verb);
// Enters the connection, makes the round trip and leaves.
struct outcome call_run(struct call *, MQHCONN, enum verb);

// These are shared by the verbs of several files.
struct argument *send_od(struct call *, void *od);
void expect_od(struct call *, struct argument *od);
// Sends the working directory, the program's name, its process id and the environment. The caller frees the result.
char *send_environment(struct call *, bool client_only);
// Takes a CALLBACK or EVENT and runs it. It returns false if the agent has gone.
bool run_callback(struct connection *, const struct frame *);

#endif
