#include "agent.h"
#include "launch.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { PROTOCOL_VERSION = 1, ATTACH = 1, WAKE = 2 };

struct agent {
  int control;
  // One for each connection, and one while it is current.
  unsigned references;
  uid_t user;
  gid_t group;
  struct agent *next;
};

static struct agent *agents, *current;

// Keeps clear of descriptors 0 to 2, to which a program that has closed them may still print.
static bool socket_pair(int type, int ends[2]) {
  if (socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends) != 0) {
    return false;
  }
  if (ends[0] <= STDERR_FILENO) {
    int moved = fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    close(ends[0]);
    ends[0] = moved;
  }
  if (ends[0] < 0) {
    close(ends[1]);
  }
  return ends[0] >= 0;
}

static bool tell(const struct agent *agent, uint32_t kind, uint32_t id, int socket) {
  uint32_t packet[] = {PROTOCOL_VERSION, kind, id};
  struct iovec data = {packet, sizeof packet};
  struct msghdr message = {.msg_iov = &data, .msg_iovlen = 1};
  _Alignas(struct cmsghdr) char rights[CMSG_SPACE(sizeof socket)] = {0};
  if (socket >= 0) {
    message.msg_control = rights;
    message.msg_controllen = sizeof rights;
    struct cmsghdr *header = CMSG_FIRSTHDR(&message);
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(sizeof socket), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), &socket, sizeof socket);
  }
  ssize_t sent;
  do {
    sent = sendmsg(agent->control, &message, MSG_NOSIGNAL);
  } while (sent < 0 && errno == EINTR);
  return sent >= 0;
}

static struct agent *start(void) {
  int ends[2];
  if (!socket_pair(SOCK_SEQPACKET, ends)) {
    return NULL;
  }
  struct agent *agent = malloc(sizeof *agent);
  bool started = agent != NULL && launch_agent(ends[1]);
  close(ends[1]);
  if (!started) {
    close(ends[0]);
    free(agent);
    return NULL;
  }
  *agent = (struct agent){.control = ends[0], .references = 1, .user = geteuid(), .group = getegid(), .next = agents};
  agents = agent;
  return agent;
}

// A local queue manager goes by the agent's user, so a program that has given up root needs a new agent.
bool agent_is_current(const struct agent *agent) {
  return agent != NULL && agent == current && agent->user == geteuid() && agent->group == getegid();
}

struct agent *agent_attach(uint32_t id, int *socket) {
  int ends[2];
  if (!socket_pair(SOCK_STREAM, ends)) {
    return NULL;
  }
  bool attached = agent_is_current(current) && tell(current, ATTACH, id, ends[1]);
  if (!attached) {
    if (current != NULL) {
      agent_release(current);
    }
    current = start();
    attached = current != NULL && tell(current, ATTACH, id, ends[1]);
  }
  close(ends[1]);
  if (!attached) {
    close(ends[0]);
    return NULL;
  }
  *socket = ends[0];
  current->references++;
  return current;
}

void agent_release(struct agent *agent) {
  if (--agent->references > 0) {
    return;
  }
  for (struct agent **link = &agents; *link != NULL; link = &(*link)->next) {
    if (*link == agent) {
      *link = agent->next;
      break;
    }
  }
  close(agent->control);
  free(agent);
}

void agent_wake(const struct agent *agent, uint32_t id) { tell(agent, WAKE, id, -1); }

void agent_forget_all(void) {
  for (struct agent *agent = agents; agent != NULL; agent = agent->next) {
    close(agent->control);
    agent->control = -1;
  }
  current = NULL;
}
