// The agent process and its control socket. Call these with the lock of connection.c held.
#ifndef AGENT_H
#define AGENT_H

#include <stdbool.h>
#include <stdint.h>

struct agent;

// Returns the agent that serves a new socket under the given id, starting one if need be, or else null.
struct agent *agent_attach(uint32_t id, int *socket);
void agent_release(struct agent *);
// Reports whether new connections go to this agent.
bool agent_is_current(const struct agent *);
// Asks the agent to end the connection's DISPATCH.
void agent_wake(const struct agent *, uint32_t id);
// Closes the control sockets that a child has inherited.
void agent_forget_all(void);

#endif
