// Bad input gets its reason code, and changes nothing.
#include "../check.h"

#include <cmqbc.h>
#include <limits.h>

// Makes the call with the structure x missing, with a wrong id, and with three wrong versions.
#define BAD_STRUCTURE(TYPE, reason, call)               \
  for (int fault = 0; fault < 5; fault++) {             \
    TYPE good = {TYPE##_DEFAULT}, *x = fault ? &good : NULL; \
    good.StrucId[0] ^= fault == 1;                      \
    good.Version = (MQLONG[]){1, 1, 0, TYPE##_CURRENT_VERSION + 1, INT_MIN}[fault]; \
    GIVES(reason, call);                                \
  }

CASE(bad_connects) {
  MQHCONN hconn;
  GIVES(MQRC_Q_MGR_NAME_ERROR, MQCONN(NULL, &hconn, CODES));
  CHECK(hconn == MQHC_UNUSABLE_HCONN);
  GIVES(MQRC_Q_MGR_NAME_ERROR, MQCONN("OTHER", &hconn, CODES));
  GIVES(MQRC_HCONN_ERROR, MQCONN("QM1", NULL, CODES));
  MQCONN("QM1", &hconn, NULL, NULL);
  CHECK(hconn == MQHC_UNUSABLE_HCONN);
  BAD_STRUCTURE(MQCNO, MQRC_CNO_ERROR, MQCONNX("QM1", x, &hconn, CODES));

  const MQCNO initial = {MQCNO_DEFAULT};
  MQCNO cno;
  MQCD cd = {MQCD_CLIENT_CONN_DEFAULT};
  MQCSP csp = {MQCSP_DEFAULT};
#define WITH(change, reason) \
  cno = initial, cno.Version = MQCNO_VERSION_8, change, GIVES(reason, MQCONNX("QM1", &cno, &hconn, CODES))
  WITH(cno.Options = MQCNO_HANDLE_SHARE_BLOCK | MQCNO_HANDLE_SHARE_NO_BLOCK, MQRC_OPTIONS_ERROR);
  WITH((cno.ClientConnPtr = &cd, cd.Version = 99), MQRC_CD_ERROR);
  WITH((cno.ClientConnPtr = &cd, cd.Version = 7, cd.SSLPeerNameLength = 5), MQRC_CD_ERROR);
  WITH((cno.ClientConnPtr = &cd, cd.Version = 13, cd.SSLPeerNameLength = 0, cd.QuantumSafeRequired = 1), MQRC_CD_ERROR);
  WITH(cno.SSLConfigPtr = (PMQSCO)&cd, MQRC_SCO_ERROR);
  WITH(cno.BalanceParmsPtr = (PMQBNO)&cd, MQRC_BNO_ERROR);
  WITH((cno.SecurityParmsPtr = &csp, csp.CSPUserIdLength = 3), MQRC_CSP_ERROR);
  WITH((cno.SecurityParmsPtr = &csp, csp.CSPUserIdPtr = "app", csp.CSPUserIdLength = -3), MQRC_CSP_ERROR);
  WITH(cno.CCDTUrlLength = 10, MQRC_CNO_ERROR);
}

CASE(bad_messages) {
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn), other;
  MQOD od = {MQOD_DEFAULT};
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  MQLONG length;
  char data[8] = "data";
  OK(put_text(hconn, q, "kept", 0));
  BAD_STRUCTURE(MQOD, MQRC_OD_ERROR, MQOPEN(hconn, x, MQOO_OUTPUT, &other, CODES));
  BAD_STRUCTURE(MQOD, MQRC_OD_ERROR, MQPUT1(hconn, x, &md, &pmo, 4, data, CODES));
  BAD_STRUCTURE(MQMD, MQRC_MD_ERROR, MQPUT(hconn, q, x, &pmo, 4, data, CODES));
  BAD_STRUCTURE(MQPMO, MQRC_PMO_ERROR, MQPUT(hconn, q, &md, x, 4, data, CODES));
  BAD_STRUCTURE(MQMD, MQRC_MD_ERROR, MQGET(hconn, q, x, &gmo, 8, data, &length, CODES));
  BAD_STRUCTURE(MQGMO, MQRC_GMO_ERROR, MQGET(hconn, q, &md, x, 8, data, &length, CODES));
  BAD_STRUCTURE(MQSD, MQRC_SD_ERROR, MQSUB(hconn, x, &other, &other, CODES));
  BAD_STRUCTURE(MQSTS, MQRC_STS_ERROR, MQSTAT(hconn, MQSTAT_TYPE_ASYNC_ERROR, x, CODES));
  BAD_STRUCTURE(MQCBD, MQRC_CBD_ERROR, MQCB(hconn, MQOP_REGISTER, x, q, &md, &gmo, CODES));
  BAD_STRUCTURE(MQCTLO, MQRC_CTLO_ERROR, MQCTL(hconn, MQOP_START, x, CODES));
  GIVES(MQRC_CALLBACK_ROUTINE_ERROR, MQCB(hconn, MQOP_REGISTER, &(MQCBD){MQCBD_DEFAULT}, q, &md, &gmo, CODES));
  GIVES(MQRC_SRO_ERROR, MQSUBRQ(hconn, q, MQSR_ACTION_PUBLICATION, &md, CODES));
  GIVES(MQRC_BO_ERROR, MQBEGIN(hconn, &md, CODES));
  GIVES(MQRC_ENVIRONMENT_ERROR, MQBEGIN(hconn, NULL, CODES));

  GIVES(MQRC_BUFFER_ERROR, MQPUT(hconn, q, &md, &pmo, 4, NULL, CODES));
  GIVES(MQRC_BUFFER_LENGTH_ERROR, MQPUT(hconn, q, &md, &pmo, -1, data, CODES));
  GIVES(MQRC_DATA_LENGTH_ERROR, MQPUT(hconn, q, &md, &pmo, INT_MAX, data, CODES));
  GIVES(MQRC_BUFFER_ERROR, MQGET(hconn, q, &md, &gmo, 8, NULL, &length, CODES));
  GIVES(MQRC_BUFFER_LENGTH_ERROR, MQGET(hconn, q, &md, &gmo, -1, data, &length, CODES));
  GIVES(MQRC_DATA_LENGTH_ERROR, MQGET(hconn, q, &md, &gmo, 8, data, NULL, CODES));
  MQGET(hconn, q, &md, &gmo, 8, data, &length, NULL, NULL);
  GIVES(MQRC_OPTIONS_ERROR, put_text(hconn, q, "both", MQPMO_SYNCPOINT | MQPMO_NO_SYNCPOINT));

  GIVES(MQRC_HOBJ_ERROR, MQOPEN(hconn, &od, MQOO_OUTPUT, NULL, CODES));
  GIVES(MQRC_HOBJ_ERROR, MQCLOSE(hconn, NULL, 0, CODES));
  od.Version = MQOD_VERSION_4;
  od.ObjectString.VSLength = 5;
  GIVES(MQRC_OBJECT_STRING_ERROR, MQOPEN(hconn, &od, MQOO_OUTPUT, &other, CODES));
  od.ObjectString.VSLength = 0;
  od.ResObjectString.VSBufSize = 5;
  GIVES(MQRC_RES_OBJECT_STRING_ERROR, MQOPEN(hconn, &od, MQOO_OUTPUT, &other, CODES));
  od.RecsPresent = -1;
  GIVES(MQRC_RECS_PRESENT_ERROR, MQOPEN(hconn, &od, MQOO_OUTPUT, &other, CODES));

  MQLONG selector = MQIA_CURRENT_Q_DEPTH;
  GIVES(MQRC_SELECTOR_COUNT_ERROR, MQINQ(hconn, q, -1, &selector, 1, &length, 0, NULL, CODES));
  GIVES(MQRC_SELECTOR_LIMIT_EXCEEDED, MQINQ(hconn, q, 257, &selector, 1, &length, 0, NULL, CODES));
  GIVES(MQRC_SELECTOR_ERROR, MQSET(hconn, q, 1, NULL, 1, &length, 0, NULL, CODES));
  GIVES(MQRC_INT_ATTRS_ARRAY_ERROR, MQINQ(hconn, q, 1, &selector, 1, NULL, 0, NULL, CODES));
  GIVES(MQRC_INT_ATTR_COUNT_ERROR, MQSET(hconn, q, 1, &selector, -1, &length, 0, NULL, CODES));
  GIVES(MQRC_CHAR_ATTRS_ERROR, MQINQ(hconn, q, 1, &selector, 1, &length, 4, NULL, CODES));
  GIVES(MQRC_CHAR_ATTR_LENGTH_ERROR, MQINQ(hconn, q, 1, &selector, 1, &length, -4, data, CODES));
  GIVES(MQRC_FUNCTION_NOT_SUPPORTED, mqCreateBag(MQCBO_ADMIN_BAG, &length, CODES));
  CHECK(depth(hconn, q) == 1);
}

CASE(bad_properties) {
  MQHCONN hconn = connect_with(0);
  MQHMSG hmsg;
  MQCHARV name = string("colour");
  MQSMPO smpo = {MQSMPO_DEFAULT};
  MQIMPO impo = {MQIMPO_DEFAULT};
  MQPD pd = {MQPD_DEFAULT};
  MQMD md = {MQMD_DEFAULT};
  MQLONG type = MQTYPE_STRING, length;
  char data[8] = "red";
  BAD_STRUCTURE(MQCMHO, MQRC_CMHO_ERROR, MQCRTMH(hconn, x, &hmsg, CODES));
  GIVES(MQRC_HMSG_ERROR, MQCRTMH(hconn, &(MQCMHO){MQCMHO_DEFAULT}, NULL, CODES));
  OK(MQCRTMH(hconn, &(MQCMHO){MQCMHO_DEFAULT}, &hmsg, CODES));
  BAD_STRUCTURE(MQSMPO, MQRC_SMPO_ERROR, MQSETMP(hconn, hmsg, x, &name, &pd, type, 3, data, CODES));
  BAD_STRUCTURE(MQPD, MQRC_PD_ERROR, MQSETMP(hconn, hmsg, &smpo, &name, x, type, 3, data, CODES));
  BAD_STRUCTURE(MQIMPO, MQRC_IMPO_ERROR, MQINQMP(hconn, hmsg, x, &name, &pd, &type, 8, data, &length, CODES));
  BAD_STRUCTURE(MQDMPO, MQRC_DMPO_ERROR, MQDLTMP(hconn, hmsg, x, &name, CODES));
  BAD_STRUCTURE(MQMHBO, MQRC_MHBO_ERROR, MQMHBUF(hconn, hmsg, x, &name, &md, 8, data, &length, CODES));
  BAD_STRUCTURE(MQBMHO, MQRC_BMHO_ERROR, MQBUFMH(hconn, hmsg, x, &md, 8, data, &length, CODES));
  BAD_STRUCTURE(MQDMHO, MQRC_DMHO_ERROR, MQDLTMH(hconn, &hmsg, x, CODES));
  GIVES(MQRC_PROPERTY_NAME_ERROR, MQSETMP(hconn, hmsg, &smpo, NULL, &pd, type, 3, data, CODES));
  GIVES(MQRC_BUFFER_ERROR, MQSETMP(hconn, hmsg, &smpo, &name, &pd, type, MQVL_NULL_TERMINATED, NULL, CODES));
  GIVES(MQRC_BUFFER_LENGTH_ERROR, MQSETMP(hconn, hmsg, &smpo, &name, &pd, MQTYPE_INT32, -1, data, CODES));
  GIVES(MQRC_PROPERTY_TYPE_ERROR, MQINQMP(hconn, hmsg, &impo, &name, &pd, NULL, 8, data, &length, CODES));
  MQHMSG stale = hmsg;
  OK(MQDLTMH(hconn, &hmsg, &(MQDMHO){MQDMHO_DEFAULT}, CODES));
  CHECK(hmsg == MQHM_UNUSABLE_HMSG);
  GIVES(MQRC_HMSG_ERROR, MQSETMP(hconn, stale, &smpo, &name, &pd, type, 3, data, CODES));
}

CASE(stale_handles) {
  MQHCONN hconn = connect_with(0), stale = hconn;
  MQHOBJ q = open_own(hconn), closed = q;
  OK(MQCLOSE(hconn, &q, 0, CODES));
  CHECK(q == MQHO_UNUSABLE_HOBJ);
  q = open_own(hconn);
  GIVES(MQRC_HOBJ_ERROR, put_text(hconn, closed, "x", 0));
  OK(MQDISC(&hconn, CODES));
  CHECK(hconn == MQHC_UNUSABLE_HCONN);
  hconn = connect_with(0);
  const MQHCONN bad[] = {stale, MQHC_UNUSABLE_HCONN, MQHC_UNASSOCIATED_HCONN, MQHC_DEF_HCONN, INT_MAX};
  for (size_t n = 0; n < sizeof bad / sizeof *bad; n++) {
    GIVES(MQRC_HCONN_ERROR, put_text(bad[n], q, "x", 0));
    GIVES(MQRC_HCONN_ERROR, MQCTL(bad[n], MQOP_STOP, NULL, CODES));
    GIVES(MQRC_HCONN_ERROR, MQDISC(&(MQHCONN){bad[n]}, CODES));
  }
  GIVES(MQRC_HCONN_ERROR, MQDISC(NULL, CODES));
  CHECK(depth(hconn, open_own(hconn)) == 0);
}
