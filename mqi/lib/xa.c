// The XA switch. A transaction manager opens it on each thread, and that thread's MQCONN then returns its connection.
#include "xa.h"
#include "call.h"

#include <stdlib.h>
#include <string.h>

enum xa_call { CLOSE = 1, START, END, PREPARE, COMMIT, ROLLBACK, RECOVER, FORGET };

// An open string has at most 256 bytes by the standard. The second is the most XIDs that fit one reply.
enum { MAX_INFO = 4096, MAX_XIDS = 500000 };

struct packed_xid {
  int32_t format, gtrid_length, bqual_length;
  char data[XID_DATA_SIZE];
};

// After a failure, a transaction manager opens the switch again, and must then get a new connection.
static bool still_open(int rmid) {
  struct connection *c;
  if (connection_enter(connection_by_rmid(rmid), VERB_XA, &c) != MQRC_NONE) {
    return false;
  }
  bool failed = c->xa_failed;
  if (failed) {
    connection_close(c);
  }
  connection_leave(c);
  return !failed;
}

static int open_switch(char *info, int rmid, long flags) {
  if ((flags & TMASYNC) != 0) {
    return XAER_ASYNC;
  }
  if (info == NULL || strnlen(info, MAX_INFO) == MAX_INFO) {
    return XAER_INVAL;
  }
  if (still_open(rmid)) {
    return XA_OK;
  }
  struct connection *c = connection_create(NOT_SHARED);
  if (c == NULL) {
    return XAER_RMERR;
  }
  MQLONG code = XAER_RMERR;
  struct call call;
  call_init(&call, &code, &code);
  char *environment = send_environment(&call, false);
  send_bytes(&call, info, strlen(info));
  send_long(&call, rmid);
  send_long(&call, (MQLONG)flags);
  expect_bytes(&call, &code, sizeof code);
  // A blank name in MQCONN finds this connection too.
  memset(c->asked_name, ' ', sizeof c->asked_name);
  memset(c->real_name, ' ', sizeof c->real_name);
  expect_bytes(&call, c->real_name, sizeof c->real_name);
  call_exchange(&call, c, VERB_XA_OPEN);
  free(environment);
  c->is_xa = true;
  c->rmid = rmid;
  if (code != XA_OK) {
    connection_close(c);
  }
  connection_leave(c);
  return code;
}

static int request(enum xa_call what, int rmid, long flags, const struct packed_xid *xid, struct packed_xid *found,
                   MQLONG count) {
  struct connection *c;
  if ((flags & TMASYNC) != 0) {
    return XAER_ASYNC;
  }
  if (connection_enter(connection_by_rmid(rmid), VERB_XA, &c) != MQRC_NONE) {
    return XAER_PROTO;
  }
  MQLONG code = XAER_RMFAIL;
  struct call call;
  call_init(&call, &code, &code);
  send_long(&call, what);
  send_long(&call, (MQLONG)flags);
  send_bytes(&call, xid, xid == NULL ? 0 : sizeof *xid);
  send_long(&call, count);
  expect_bytes(&call, &code, sizeof code);
  expect_bytes(&call, found, (size_t)count * sizeof *found);
  if (call_exchange(&call, c, VERB_XA).reason == MQRC_CONNECTION_BROKEN) {
    code = XAER_RMFAIL;
  }
  c->xa_failed |= code == XAER_RMFAIL;
  if (what == CLOSE && (code == XA_OK || code == XAER_RMFAIL)) {
    code = XA_OK;
    connection_close(c);
  }
  connection_leave(c);
  return code;
}

static int close_switch(char *info, int rmid, long flags) {
  (void)info;
  return connection_by_rmid(rmid) == MQHC_UNUSABLE_HCONN ? XA_OK : request(CLOSE, rmid, flags, NULL, NULL, 0);
}

static int for_branch(enum xa_call what, const struct xid *xid, int rmid, long flags) {
  if (xid == NULL || xid->format == -1 || xid->format != (int32_t)xid->format || xid->gtrid_length < 1 ||
      xid->gtrid_length > XID_PART_SIZE || xid->bqual_length < 0 || xid->bqual_length > XID_PART_SIZE) {
    return XAER_INVAL;
  }
  struct packed_xid packed = {(int32_t)xid->format, (int32_t)xid->gtrid_length, (int32_t)xid->bqual_length, {0}};
  memcpy(packed.data, xid->data, (size_t)(xid->gtrid_length + xid->bqual_length));
  return request(what, rmid, flags, &packed, NULL, 0);
}

static int start(struct xid *xid, int rmid, long flags) { return for_branch(START, xid, rmid, flags); }
static int end(struct xid *xid, int rmid, long flags) { return for_branch(END, xid, rmid, flags); }
static int rollback(struct xid *xid, int rmid, long flags) { return for_branch(ROLLBACK, xid, rmid, flags); }
static int prepare(struct xid *xid, int rmid, long flags) { return for_branch(PREPARE, xid, rmid, flags); }
static int commit(struct xid *xid, int rmid, long flags) { return for_branch(COMMIT, xid, rmid, flags); }
static int forget(struct xid *xid, int rmid, long flags) { return for_branch(FORGET, xid, rmid, flags); }

static int recover(struct xid *xids, long count, int rmid, long flags) {
  if (count < 0 || (xids == NULL && count > 0)) {
    return XAER_INVAL;
  }
  MQLONG room = count < MAX_XIDS ? (MQLONG)count : MAX_XIDS;
  struct packed_xid *packed = calloc((size_t)room + 1, sizeof *packed);
  if (packed == NULL) {
    return XAER_RMERR;
  }
  int found = request(RECOVER, rmid, flags, NULL, packed, room);
  for (int n = 0; n < found && n < room; n++) {
    xids[n] = (struct xid){packed[n].format, packed[n].gtrid_length, packed[n].bqual_length, {0}};
    memcpy(xids[n].data, packed[n].data, XID_DATA_SIZE);
  }
  free(packed);
  return found;
}

// No call is ever asynchronous, so there is none to wait for.
static int complete(int *handle, int *result, int rmid, long flags) {
  (void)handle, (void)result, (void)rmid, (void)flags;
  return XAER_PROTO;
}

// A transaction manager goes by the flags, so it starts branches itself under the second name too.
#define SWITCH                                                   \
  {"MQSeries_XA_RMI", TMNOMIGRATE, 0, open_switch, close_switch, \
   start, end, rollback, prepare, commit, recover, forget, complete}
struct xa_switch MQRMIXASwitch = SWITCH, MQRMIXASwitchDynamic = SWITCH;
