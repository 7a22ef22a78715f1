// The bytes between the library and its agent, as docs/internals/agent.md describes them.
#ifndef FRAME_H
#define FRAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/uio.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the agent reads a program's memory as little-endian");

enum verb {
  VERB_CONNECT = 1, VERB_DISC, VERB_OPEN, VERB_CLOSE, VERB_PUT, VERB_PUT1, VERB_GET, VERB_INQ, VERB_SET,
  VERB_CMIT = 10, VERB_BACK, VERB_BEGIN, VERB_SUB, VERB_SUBRQ, VERB_STAT,
  VERB_CRTMH = 16, VERB_DLTMH, VERB_SETMP, VERB_INQMP, VERB_DLTMP, VERB_MHBUF, VERB_BUFMH,
  VERB_CB = 23, VERB_CTL, VERB_DISPATCH, VERB_RETURN, VERB_XA_OPEN, VERB_XA,
};

enum answer { ANSWER_REPLY, ANSWER_CALLBACK, ANSWER_EVENT };

enum { MAX_PARTS = 32, MAX_DATA = 100 << 20 };

// A stream is one connection's socket, with what has been read from it but not yet taken.
struct stream {
  int socket;
  size_t start, end;
  char buffer[16384];
};

struct frame {
  uint32_t code, count, lengths[MAX_PARTS];
};

// Each of these returns false once the agent has gone.
bool frame_send(const struct stream *, enum verb, const struct iovec *parts, unsigned count);
bool frame_begin(struct stream *, struct frame *);
// Takes the next part, of the given length. What does not fit the room is dropped.
bool frame_take(struct stream *, size_t length, void *into, size_t room);

#endif
