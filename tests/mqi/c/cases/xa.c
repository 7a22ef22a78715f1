// The XA switch, driven as a transaction manager would.
#include "../../../../mqi/lib/xa.h"
#include "../check.h"
#include "agent.h"

#include <signal.h>

enum { RMID = 7 };

static const struct xa_switch *const xa = &MQRMIXASwitch;

static char *open_string(void) {
  static char info[300];
  snprintf(info, sizeof info, "QMNAME=QM1,CHANNEL=APP.SVRCONN,TRPTYPE=TCP,CONNAME=%s",
           strrchr(getenv("MQSERVER"), '/') + 1);
  return info;
}

static void put_in_branch(struct xid *xid, const char *text) {
  MQHCONN hconn;
  CHECK(xa->start(xid, RMID, 0) == XA_OK);
  OK(MQCONN("QM1", &hconn, CODES));
  OK(put_text(hconn, open_own(hconn), text, MQPMO_SYNCPOINT));
  OK(MQDISC(&hconn, CODES));
  CHECK(xa->end(xid, RMID, TMSUCCESS) == XA_OK);
}

CASE(a_prepared_branch_outlives_the_agent) {
  struct xid first = {1, 5, 1, "first1"}, second = {1, 6, 1, "second1"}, third = {1, 5, 1, "third1"}, found[4];
  mark_agent();
  CHECK(xa->start(&first, RMID, 0) == XAER_PROTO && xa->open(NULL, RMID, 0) == XAER_INVAL);
  CHECK(xa->open(open_string(), RMID, 0) == XA_OK);
  CHECK(xa->start(NULL, RMID, 0) == XAER_INVAL && xa->start(&(struct xid){1, 65, 0, ""}, RMID, 0) == XAER_INVAL);
  CHECK(xa->recover(NULL, 1, RMID, TMSTARTRSCAN) == XAER_INVAL && xa->start(&first, RMID, TMASYNC) == XAER_ASYNC);
  put_in_branch(&first, "rolled back");
  CHECK(xa->rollback(&first, RMID, 0) == XA_OK);
  put_in_branch(&second, "one phase");
  CHECK(xa->commit(&second, RMID, TMONEPHASE) == XA_OK);
  put_in_branch(&third, "two phases");
  CHECK(xa->prepare(&third, RMID, 0) == XA_OK);

  pid_t agent = own_agent();
  CHECK(agent > 0 && kill(agent, SIGKILL) == 0);
  AWAIT(own_agent() == 0);
  CHECK(xa->commit(&third, RMID, 0) == XAER_RMFAIL && xa->commit(&third, RMID, 0) == XAER_RMFAIL);
  CHECK(xa->open(open_string(), RMID, 0) == XA_OK);
  CHECK(xa->recover(found, 4, RMID, TMSTARTRSCAN | TMENDRSCAN) == 1 && memcmp(found, &third, sizeof third) == 0);
  CHECK(xa->commit(found, RMID, 0) == XA_OK && xa->commit(found, RMID, 0) == XAER_NOTA);
  CHECK(xa->close(open_string(), RMID, 0) == XA_OK && xa->close(open_string(), RMID, 0) == XA_OK);

  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  CHECK(strcmp(get_text(hconn, q, 0), "one phase") == 0 && strcmp(get_text(hconn, q, 0), "two phases") == 0);
  CHECK(depth(hconn, q) == 0);
}
