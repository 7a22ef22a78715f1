#include "connection.h"
#include "agent.h"
#include "registration.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// A handle must fit COBOL's nine digits.
enum { LAST_HANDLE = 999999999 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct connection *connections;
static uint32_t last_id;
static pthread_key_t thread_end;
static _Thread_local int cancel_state;

// A thread that was cancelled with the lock would stop all others.
static void lock(void) {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  pthread_mutex_lock(&mutex);
}

static void unlock(void) {
  pthread_mutex_unlock(&mutex);
  pthread_setcancelstate(cancel_state, NULL);
}

static bool is_self(pthread_t thread) { return pthread_equal(thread, pthread_self()) != 0; }

static struct connection *find(MQHCONN handle) {
  struct connection *c = connections;
  while (c != NULL && (c->handle != handle || c->closed)) {
    c = c->next;
  }
  return c;
}

static void free_if_unused(struct connection *c) {
  if (!c->closed || c->references > 0) {
    return;
  }
  struct connection **link = &connections;
  while (*link != c) {
    link = &(*link)->next;
  }
  *link = c->next;
  close(c->stream.socket);
  agent_release(c->agent);
  registrations_free(c->registrations);
  pthread_cond_destroy(&c->changed);
  free(c);
}

static void release(struct connection *c) {
  c->references--;
  free_if_unused(c);
}

static void shut(struct connection *c) {
  c->closed = true;
  shutdown(c->stream.socket, SHUT_RDWR);
  pthread_cond_broadcast(&c->changed);
}

static void hold(struct connection *c) {
  c->holder = pthread_self();
  c->depth++;
  c->references++;
  pthread_setspecific(thread_end, &thread_end);
}

// Ends the connections that only this thread could use, and any that it was cancelled in. The agent backs them out.
static void on_thread_end(void *unused) {
  (void)unused;
  lock();
  for (struct connection *c = connections, *next; c != NULL; c = next) {
    next = c->next;
    bool holding = c->depth > 0 && is_self(c->holder);
    if (holding) {
      c->references -= c->depth;
      c->depth = 0;
    }
    if (holding || (c->sharing == NOT_SHARED && is_self(c->creator) && c->delivery == STOPPED)) {
      shut(c);
      free_if_unused(c);
    }
  }
  unlock();
}

// A child gets none of its parent's connections. It keeps their memory, to which its stack may still refer.
static void after_fork_in_child(void) {
  for (struct connection *c = connections; c != NULL; c = c->next) {
    close(c->stream.socket);
    c->stream.socket = -1;
    c->closed = true;
    c->references++;
    pthread_cond_init(&c->changed, NULL);
  }
  agent_forget_all();
  unlock();
}

__attribute__((constructor)) static void watch_threads_and_forks(void) {
  pthread_key_create(&thread_end, on_thread_end);
  pthread_atfork(lock, unlock, after_fork_in_child);
}

static struct connection *create(enum sharing sharing) {
  struct connection *c = calloc(1, sizeof *c);
  if (c == NULL) {
    return NULL;
  }
  do {
    c->id = last_id = last_id % LAST_HANDLE + 1;
  } while (find((MQHCONN)c->id) != NULL);
  c->agent = agent_attach(c->id, &c->stream.socket);
  if (c->agent == NULL) {
    free(c);
    return NULL;
  }
  c->handle = (MQHCONN)c->id;
  c->sharing = sharing;
  c->creator = pthread_self();
  pthread_cond_init(&c->changed, NULL);
  c->next = connections;
  connections = c;
  return c;
}

struct connection *connection_create(enum sharing sharing) {
  lock();
  struct connection *c = create(sharing);
  if (c != NULL) {
    hold(c);
  }
  unlock();
  return c;
}

// Message handles that belong to no connection have a socket of their own, to the agent of the newest connections.
static struct connection *unassociated(void) {
  struct connection *c = find(MQHC_UNASSOCIATED_HCONN);
  if (c != NULL && !agent_is_current(c->agent)) {
    shut(c);
    free_if_unused(c);
    c = NULL;
  }
  if (c == NULL && (c = create(SHARED_BLOCKING)) != NULL) {
    c->handle = MQHC_UNASSOCIATED_HCONN;
  }
  return c;
}

static MQLONG await_turn(struct connection *c, enum verb verb) {
  if (c->depth > 0 && is_self(c->holder)) {
    return c->activity == IN_CALLBACK ? MQRC_NONE : MQRC_CALL_IN_PROGRESS;
  }
  if (c->sharing == NOT_SHARED && !is_self(c->creator)) {
    return MQRC_HCONN_ERROR;
  }
  for (;;) {
    if (c->closed) {
      return MQRC_HCONN_ERROR;
    }
    if (c->delivery == STARTED && verb != VERB_CTL && verb != VERB_DISC) {
      return MQRC_HCONN_ASYNC_ACTIVE;
    }
    if (c->depth == 0) {
      return MQRC_NONE;
    }
    if (!c->dispatching && c->sharing == SHARED_REFUSING) {
      return MQRC_CALL_IN_PROGRESS;
    }
    if (c->dispatching && c->delivery == STARTED) {
      agent_wake(c->agent, c->id);
    }
    c->waiters++;
    pthread_cond_wait(&c->changed, &mutex);
    c->waiters--;
  }
}

MQLONG connection_enter(MQHCONN handle, enum verb verb, struct connection **entered) {
  MQLONG reason = MQRC_HCONN_ERROR;
  lock();
  struct connection *c = NULL;
  if (handle != MQHC_UNASSOCIATED_HCONN) {
    c = find(handle);
  } else if (verb >= VERB_CRTMH && verb <= VERB_BUFMH) {
    c = unassociated();
  }
  if (c != NULL) {
    c->references++;
    reason = await_turn(c, verb);
    if (reason == MQRC_NONE) {
      hold(c);
      *entered = c;
    } else if (c->depth == 0) {
      pthread_cond_broadcast(&c->changed); // the dispatcher may have stood back for this thread
    }
    release(c);
  }
  unlock();
  return reason;
}

void connection_leave(struct connection *c) {
  lock();
  if (--c->depth == 0) {
    c->dispatching = false;
    pthread_cond_broadcast(&c->changed);
  }
  release(c);
  unlock();
}

void connection_close(struct connection *c) {
  lock();
  shut(c);
  unlock();
}

bool connection_is_closed(const struct connection *c) {
  lock();
  bool closed = c->closed;
  unlock();
  return closed;
}

static bool is_own(const struct connection *c) { return !c->closed && c->sharing == NOT_SHARED && is_self(c->creator); }

MQHCONN connection_by_name(const MQCHAR48 name, bool is_xa) {
  MQHCONN handle = MQHC_UNUSABLE_HCONN;
  lock();
  for (const struct connection *c = connections; c != NULL; c = c->next) {
    if (is_own(c) && c->is_xa == is_xa &&
        (memcmp(name, c->asked_name, sizeof(MQCHAR48)) == 0 || memcmp(name, c->real_name, sizeof(MQCHAR48)) == 0)) {
      handle = c->handle;
    }
  }
  unlock();
  return handle;
}

MQHCONN connection_by_rmid(int rmid) {
  MQHCONN handle = MQHC_UNUSABLE_HCONN;
  lock();
  for (const struct connection *c = connections; c != NULL; c = c->next) {
    if (is_own(c) && c->is_xa && c->rmid == rmid) {
      handle = c->handle;
    }
  }
  unlock();
  return handle;
}

void connection_set_delivery(struct connection *c, enum delivery delivery) {
  lock();
  if (c->delivery != delivery) {
    c->delivery = delivery;
    pthread_cond_broadcast(&c->changed);
  }
  unlock();
}

bool connection_add_dispatcher(struct connection *c, bool new_thread) {
  lock();
  bool added = !(new_thread && (c->has_thread || c->has_waiting_caller));
  if (added) {
    c->references++;
    *(new_thread ? &c->has_thread : &c->has_waiting_caller) = true;
  }
  unlock();
  return added;
}

static void end_dispatcher(struct connection *c, bool own_thread) {
  *(own_thread ? &c->has_thread : &c->has_waiting_caller) = false;
  release(c);
}

void connection_end_dispatcher(struct connection *c, bool own_thread) {
  lock();
  end_dispatcher(c, own_thread);
  unlock();
}

bool connection_await_dispatch(struct connection *c, bool own_thread) {
  // Nobody could resume an unshared connection whose one thread waited here.
  bool resumable = own_thread || c->sharing != NOT_SHARED;
  lock();
  while (!c->closed && (c->delivery == STARTED || (c->delivery == SUSPENDED && resumable))) {
    if (c->delivery == STARTED && c->depth == 0 && c->waiters == 0) {
      hold(c);
      c->dispatching = true;
      unlock();
      return true;
    }
    pthread_cond_wait(&c->changed, &mutex);
  }
  end_dispatcher(c, own_thread);
  unlock();
  return false;
}
