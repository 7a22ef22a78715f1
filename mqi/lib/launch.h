#ifndef LAUNCH_H
#define LAUNCH_H

#include <stdbool.h>

// Starts the agent with the socket as its descriptor 3. If it cannot, it says why on standard error.
bool launch_agent(int control);

#endif
