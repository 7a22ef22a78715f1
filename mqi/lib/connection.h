// The process's connections, and which thread may use each.
//
// One thread at a time holds a connection, from connection_enter to connection_leave. Only the holder touches the
// fields marked so. One lock covers the rest, and is never held during a call.
#ifndef CONNECTION_H
#define CONNECTION_H

#include "frame.h"

// The library exports what the public header declares, and little else.
#pragma GCC visibility push(default)
#include <cmqc.h>
#pragma GCC visibility pop
#include <pthread.h>

enum sharing { NOT_SHARED, SHARED_BLOCKING, SHARED_REFUSING };

// The state of MQCTL, as the agent reports it.
enum delivery { STOPPED, STARTED, SUSPENDED };

// What the holder is doing: a call, or a function of the program's within one.
enum activity { IN_CALL, IN_CALLBACK, IN_EVENT };

struct registration;

struct connection {
  MQHCONN handle;
  uint32_t id;
  struct agent *agent;
  enum sharing sharing;
  pthread_t creator;

  // The holder's.
  struct stream stream;
  enum activity activity;
  bool xa_failed;
  struct registration *registrations;
  MQPTR connection_area;

  // Set once, by the creator.
  MQCHAR48 asked_name, real_name;
  bool is_xa;
  int rmid;

  pthread_t holder;
  // How many calls the holder has begun, one within another.
  unsigned depth;
  unsigned references, waiters;
  enum delivery delivery;
  bool dispatching, has_thread, has_waiting_caller, closed;
  pthread_cond_t changed;
  struct connection *next;
};

// Makes a connection to the agent, which the caller then holds. It returns null if there is no agent to be had.
struct connection *connection_create(enum sharing);
// Waits for the connection as the verb and its sharing allow, and returns a reason code.
MQLONG connection_enter(MQHCONN, enum verb, struct connection **);
void connection_leave(struct connection *);
// Makes the handle stale. The holder calls it, and must still leave.
void connection_close(struct connection *);
bool connection_is_closed(const struct connection *);

// These return the handle of an unshared connection that this thread has made, or MQHC_UNUSABLE_HCONN.
MQHCONN connection_by_name(const MQCHAR48 name, bool is_xa);
MQHCONN connection_by_rmid(int rmid);

void connection_set_delivery(struct connection *, enum delivery);
// Keeps the connection's memory for a dispatcher, until connection_end_dispatcher. For a new thread it reports false,
// and keeps nothing, if there is a dispatcher already.
bool connection_add_dispatcher(struct connection *, bool new_thread);
// Waits until messages are to be delivered, and returns holding the connection. When there will be none, it ends the
// dispatcher and returns false.
bool connection_await_dispatch(struct connection *, bool own_thread);
void connection_end_dispatcher(struct connection *, bool own_thread);

#endif
