#ifndef AGENT_H
#define AGENT_H

#include <sys/types.h>

// Marks the environment, so that own_agent can tell this process's agent from any other. Call it before connecting.
void mark_agent(void);
// Returns the agent's process id, or zero if there is none.
pid_t own_agent(void);

#endif
