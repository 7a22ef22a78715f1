#include "frame.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void skip_sent(struct msghdr *message, size_t sent) {
  while (message->msg_iovlen > 0 && sent >= message->msg_iov->iov_len) {
    sent -= message->msg_iov->iov_len;
    message->msg_iov++;
    message->msg_iovlen--;
  }
  if (message->msg_iovlen > 0) {
    message->msg_iov->iov_base = (char *)message->msg_iov->iov_base + sent;
    message->msg_iov->iov_len -= sent;
  }
}

bool frame_send(const struct stream *stream, enum verb verb, const struct iovec *parts, unsigned count) {
  struct frame frame = {.code = verb, .count = count};
  struct iovec pieces[1 + MAX_PARTS] = {{&frame, (2 + count) * sizeof(uint32_t)}};
  for (unsigned n = 0; n < count; n++) {
    frame.lengths[n] = (uint32_t)parts[n].iov_len;
    pieces[1 + n] = parts[n];
  }
  struct msghdr message = {.msg_iov = pieces, .msg_iovlen = 1 + count};
  while (message.msg_iovlen > 0) {
    ssize_t sent = sendmsg(stream->socket, &message, MSG_NOSIGNAL);
    if (sent >= 0) {
      skip_sent(&message, (size_t)sent);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

// Returns how many bytes came, which is none only at the end.
static size_t receive(int socket, void *into, size_t room) {
  ssize_t got;
  do {
    got = recv(socket, into, room, 0);
  } while (got < 0 && errno == EINTR);
  return got < 0 ? 0 : (size_t)got;
}

// Reads into memory, or to nowhere if that is null. Long data bypasses the buffer.
static bool read_exactly(struct stream *stream, char *into, size_t length) {
  for (size_t done = 0, got; done < length; done += got) {
    if (stream->start == stream->end && into != NULL && length - done >= sizeof stream->buffer) {
      got = receive(stream->socket, into + done, length - done);
    } else {
      if (stream->start == stream->end) {
        stream->start = 0;
        stream->end = receive(stream->socket, stream->buffer, sizeof stream->buffer);
      }
      got = least(length - done, stream->end - stream->start);
      if (into != NULL) {
        memcpy(into + done, stream->buffer + stream->start, got);
      }
      stream->start += got;
    }
    if (got == 0) {
      return false;
    }
  }
  return true;
}

bool frame_begin(struct stream *stream, struct frame *frame) {
  // A thread that waited in recv would also be woken, for nothing, when the agent takes its request.
  if (stream->start == stream->end) {
    poll(&(struct pollfd){.fd = stream->socket, .events = POLLIN}, 1, -1);
  }
  memset(frame, 0, sizeof *frame);
  return read_exactly(stream, (char *)frame, 2 * sizeof(uint32_t)) && frame->count <= MAX_PARTS &&
         read_exactly(stream, (char *)frame->lengths, frame->count * sizeof(uint32_t));
}

bool frame_take(struct stream *stream, size_t length, void *into, size_t room) {
  size_t kept = least(length, room);
  return read_exactly(stream, into, kept) && read_exactly(stream, NULL, length - kept);
}
