// The agent keeps MQCB's registrations. The library notes just enough of them to tell the program that the agent has
// died, since a consumer would otherwise wait for ever.
#ifndef REGISTRATION_H
#define REGISTRATION_H

#include "connection.h"

struct registration {
  // MQHO_NONE for the event handler.
  MQHOBJ hobj;
  MQPTR function, area;
  struct registration *next;
};

void registrations_add(struct registration **, MQHOBJ, const MQCBD *);
void registrations_remove(struct registration **, MQHOBJ);
void registrations_free(struct registration *);

#endif
