#include "check.h"

_Thread_local MQLONG cc, rc;

void check_that(bool holds, const char *text, const char *file, int line) {
  if (!holds) {
    fprintf(stderr, "%s:%d: not so: %s (the last reason was %d)\n", file, line, text, rc);
    _exit(1);
  }
}

void check_reason(MQLONG reason, const char *text, const char *file, int line) {
  if (rc != reason || (cc == MQCC_OK) != (reason == MQRC_NONE)) {
    fprintf(stderr, "%s:%d: %s gave %d and reason %d, not %d\n", file, line, text, cc, rc, reason);
    _exit(1);
  }
}

const char *own_queue(void) { return getenv("QUEUE"); }

MQHCONN connect_with(MQLONG options) {
  MQCNO cno = {MQCNO_DEFAULT};
  MQHCONN hconn;
  cno.Options = options;
  OK(MQCONNX(getenv("QMGR") != NULL ? getenv("QMGR") : "QM1", &cno, &hconn, CODES));
  return hconn;
}

MQHOBJ open_queue(MQHCONN hconn, const char *name, MQLONG options) {
  MQOD od = {MQOD_DEFAULT};
  MQHOBJ hobj;
  memcpy(od.ObjectName, name, strlen(name));
  OK(MQOPEN(hconn, &od, options, &hobj, CODES));
  return hobj;
}

MQHOBJ open_own(MQHCONN hconn) {
  return open_queue(hconn, own_queue(), MQOO_INPUT_SHARED | MQOO_OUTPUT | MQOO_BROWSE | MQOO_INQUIRE | MQOO_SET);
}

void put_text(MQHCONN hconn, MQHOBJ hobj, const char *text, MQLONG options) {
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  memcpy(md.Format, MQFMT_STRING, sizeof md.Format);
  md.Persistence = MQPER_PERSISTENT;
  pmo.Options = options;
  MQPUT(hconn, hobj, &md, &pmo, (MQLONG)strlen(text), (char *)text, CODES);
}

const char *get_text(MQHCONN hconn, MQHOBJ hobj, MQLONG options) {
  static _Thread_local char text[200];
  MQMD md = {MQMD_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  MQLONG length = 0;
  gmo.Options = options;
  gmo.WaitInterval = MQWI_UNLIMITED;
  MQGET(hconn, hobj, &md, &gmo, sizeof text - 1, text, &length, CODES);
  text[cc == MQCC_OK ? length : 0] = '\0';
  return text;
}

MQLONG depth(MQHCONN hconn, MQHOBJ hobj) {
  MQLONG selector = MQIA_CURRENT_Q_DEPTH, value;
  OK(MQINQ(hconn, hobj, 1, &selector, 1, &value, 0, NULL, CODES));
  return value;
}

MQCHARV string(const char *text) { return (MQCHARV){(char *)text, 0, 0, MQVS_NULL_TERMINATED, MQCCSI_APPL}; }
