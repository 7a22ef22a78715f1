// What the verbs do with good input.
#include "../check.h"

#include <cmqstrc.h>

// Returns a copy that ends where its version does, so that the address sanitizer sees any reach beyond.
static void *cut(const void *structure, MQLONG version, size_t version_offset, size_t length) {
  char *copy = malloc(length);
  CHECK(copy != NULL);
  memcpy(copy, structure, length);
  memcpy(copy + version_offset, &version, sizeof version);
  return copy;
}
#define CUT(structure, version, ...) \
  cut(&structure, version, offsetof(__typeof__(structure), Version), (size_t[]){__VA_ARGS__}[version - 1])

CASE(every_version_of_the_connect_structures) {
  MQCD channel = {MQCD_CLIENT_CONN_DEFAULT};
  MQCNO options = {MQCNO_DEFAULT};
  MQSCO tls = {MQSCO_DEFAULT};
  MQCSP credentials = {MQCSP_DEFAULT};
  strcpy(channel.ChannelName, "APP.SVRCONN");
  strcpy(channel.ConnectionName, strrchr(getenv("MQSERVER"), '/') + 1);
  strncpy(channel.ShortConnectionName, channel.ConnectionName, sizeof channel.ShortConnectionName - 1);
  for (MQLONG n = 1; n <= 13; n++) {
    if (n == 2) {
      unsetenv("MQSERVER"); // from here on, only the MQCD leads there
    }
    MQLONG cno_version = n < 8 ? n : 8, sco_version = n % 7 + 1, csp_version = n % 3 + 1;
    options.ClientConnPtr = CUT(channel, n, MQCD_LENGTH_1, MQCD_LENGTH_2, MQCD_LENGTH_3, MQCD_LENGTH_4, MQCD_LENGTH_5,
                                MQCD_LENGTH_6, MQCD_LENGTH_7, MQCD_LENGTH_8, MQCD_LENGTH_9, MQCD_LENGTH_10,
                                MQCD_LENGTH_11, MQCD_LENGTH_12, MQCD_LENGTH_13);
    options.SSLConfigPtr = CUT(tls, sco_version, MQSCO_LENGTH_1, MQSCO_LENGTH_2, MQSCO_LENGTH_3, MQSCO_LENGTH_4,
                               MQSCO_LENGTH_5, MQSCO_LENGTH_6, MQSCO_LENGTH_7);
    options.SecurityParmsPtr = CUT(credentials, csp_version, MQCSP_LENGTH_1, MQCSP_LENGTH_2, MQCSP_LENGTH_3);
    MQCNO *cno = CUT(options, cno_version, MQCNO_LENGTH_1, MQCNO_LENGTH_2, MQCNO_LENGTH_3, MQCNO_LENGTH_4,
                     MQCNO_LENGTH_5, MQCNO_LENGTH_6, MQCNO_LENGTH_7, MQCNO_LENGTH_8);
    MQHCONN hconn;
    OK(MQCONNX("QM1", cno, &hconn, CODES));
    OK(MQDISC(&hconn, CODES));
    free(cno), free(options.ClientConnPtr), free(options.SSLConfigPtr), free(options.SecurityParmsPtr);
  }
}

CASE(every_version_of_the_message_structures) {
  MQHCONN hconn = connect_with(0);
  MQOD object = {MQOD_DEFAULT};
  MQMD message = {MQMD_DEFAULT};
  MQPMO put = {MQPMO_DEFAULT};
  MQGMO get = {MQGMO_DEFAULT};
  strcpy(object.ObjectName, own_queue());
  for (MQLONG n = 1; n <= 4; n++) {
    MQLONG md_version = n % 2 + 1, pmo_version = n % 3 + 1, length;
    MQOD *od = CUT(object, n, MQOD_LENGTH_1, MQOD_LENGTH_2, MQOD_LENGTH_3, MQOD_LENGTH_4);
    MQMD *sent = CUT(message, md_version, MQMD_LENGTH_1, MQMD_LENGTH_2);
    MQMD *got = CUT(message, md_version, MQMD_LENGTH_1, MQMD_LENGTH_2);
    MQPMO *pmo = CUT(put, pmo_version, MQPMO_LENGTH_1, MQPMO_LENGTH_2, MQPMO_LENGTH_3);
    MQGMO *gmo = CUT(get, n, MQGMO_LENGTH_1, MQGMO_LENGTH_2, MQGMO_LENGTH_3, MQGMO_LENGTH_4);
    MQHOBJ q;
    char data[5];
    OK(MQOPEN(hconn, od, MQOO_INPUT_SHARED, &q, CODES));
    OK(MQPUT1(hconn, od, sent, pmo, 5, "hello", CODES));
    OK(MQGET(hconn, q, got, gmo, sizeof data, data, &length, CODES));
    CHECK(length == 5 && memcmp(data, "hello", 5) == 0 && got->Version == md_version && gmo->Version == n);
    CHECK(memcmp(sent->MsgId, MQMI_NONE, 24) != 0 && memcmp(sent->MsgId, got->MsgId, 24) == 0);
    CHECK(memcmp(got->PutApplName, "cases ", 6) == 0);
    CHECK(memcmp(gmo->ResolvedQName, own_queue(), strlen(own_queue())) == 0);
    free(od), free(sent), free(got), free(pmo), free(gmo);
  }
}

CASE(long_and_truncated_messages) {
  enum { SIZE = 4 << 20 };
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  MQGMO gmo = {MQGMO_DEFAULT};
  MQLONG length;
  char *sent = malloc(SIZE), *got = malloc(SIZE), start[10];
  CHECK(sent != NULL && got != NULL);
  for (int n = 0; n < SIZE; n++) {
    sent[n] = (char)(n % 251);
  }
  for (int n = 0; n < 2; n++) {
    OK(MQPUT(hconn, q, &(MQMD){MQMD_DEFAULT}, &(MQPMO){MQPMO_DEFAULT}, SIZE, sent, CODES));
  }
  GIVES(MQRC_TRUNCATED_MSG_FAILED, MQGET(hconn, q, &(MQMD){MQMD_DEFAULT}, &gmo, 0, NULL, &length, CODES));
  CHECK(length == SIZE && depth(hconn, q) == 2);
  OK(MQGET(hconn, q, &(MQMD){MQMD_DEFAULT}, &gmo, SIZE, got, &length, CODES));
  CHECK(memcmp(sent, got, SIZE) == 0);
  gmo.Options = MQGMO_ACCEPT_TRUNCATED_MSG;
  GIVES(MQRC_TRUNCATED_MSG_ACCEPTED, MQGET(hconn, q, &(MQMD){MQMD_DEFAULT}, &gmo, sizeof start, start, &length, CODES));
  CHECK(length == SIZE && memcmp(sent, start, sizeof start) == 0 && depth(hconn, q) == 0);
  free(sent), free(got);
}

CASE(units_of_work) {
  MQHCONN hconn = connect_with(0), again;
  MQHOBJ q = open_own(hconn);
  GIVES(MQRC_ALREADY_CONNECTED, MQCONN("QM1", &again, CODES));
  CHECK(again == hconn && cc == MQCC_WARNING);
  OK(put_text(hconn, q, "backed out", MQPMO_SYNCPOINT));
  OK(MQBACK(hconn, CODES));
  OK(put_text(hconn, q, "committed", MQPMO_SYNCPOINT));
  OK(MQCMIT(hconn, CODES));
  OK(put_text(hconn, q, "disconnected", MQPMO_SYNCPOINT));
  OK(MQDISC(&hconn, CODES));
  q = open_own(hconn = connect_with(0));
  CHECK(strcmp(get_text(hconn, q, MQGMO_BROWSE_FIRST), "committed") == 0);
  CHECK(strcmp(get_text(hconn, q, 0), "committed") == 0 && strcmp(get_text(hconn, q, 0), "disconnected") == 0);
  GIVES(MQRC_NO_MSG_AVAILABLE, get_text(hconn, q, 0));
  CHECK(strcmp(MQRC_STR(rc), "MQRC_NO_MSG_AVAILABLE") == 0);
}

CASE(attributes_and_asynchronous_puts) {
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  MQSTS sts = {MQSTS_DEFAULT};
  MQLONG selectors[] = {MQIA_INHIBIT_PUT, MQCA_Q_NAME}, inhibit = MQQA_PUT_INHIBITED, value = -1;
  MQCHAR48 name;
  OK(put_text(hconn, q, "first", MQPMO_ASYNC_RESPONSE));
  OK(MQSTAT(hconn, MQSTAT_TYPE_ASYNC_ERROR, &sts, CODES));
  CHECK(sts.PutSuccessCount == 1 && sts.Reason == MQRC_NONE);
  OK(MQSET(hconn, q, 1, selectors, 1, &inhibit, 0, NULL, CODES));
  OK(MQINQ(hconn, q, 2, selectors, 1, &value, sizeof name, name, CODES));
  CHECK(value == inhibit && memcmp(name, own_queue(), strlen(own_queue())) == 0 && name[47] == ' ');
  OK(put_text(hconn, q, "second", MQPMO_ASYNC_RESPONSE));
  OK(MQSTAT(hconn, MQSTAT_TYPE_ASYNC_ERROR, &sts, CODES));
  CHECK(sts.PutFailureCount == 1 && sts.Reason == MQRC_PUT_INHIBITED);
}

static MQHMSG create_handle(MQHCONN hconn) {
  MQHMSG hmsg;
  OK(MQCRTMH(hconn, &(MQCMHO){MQCMHO_DEFAULT}, &hmsg, CODES));
  return hmsg;
}

static void has_colour(MQHCONN hconn, MQHMSG hmsg) {
  MQIMPO impo = {MQIMPO_DEFAULT};
  MQCHARV any = string("%");
  MQLONG type = MQTYPE_AS_SET, length;
  char name[6], value[3];
  impo.ReturnedName.VSPtr = name;
  impo.ReturnedName.VSBufSize = sizeof name;
  OK(MQINQMP(hconn, hmsg, &impo, &any, &(MQPD){MQPD_DEFAULT}, &type, sizeof value, value, &length, CODES));
  CHECK(type == MQTYPE_STRING && length == 3 && memcmp(value, "red", 3) == 0);
  CHECK(impo.ReturnedName.VSLength == 6 && memcmp(name, "colour", 6) == 0 && impo.ReturnedName.VSPtr == name);
}

CASE(properties) {
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  MQPMO pmo = {MQPMO_DEFAULT};
  MQGMO gmo = {MQGMO_DEFAULT};
  MQMD md = {MQMD_DEFAULT};
  MQCHARV name = string("colour"), all = string("%");
  MQLONG length;
  char data[200];
  pmo.Version = MQPMO_VERSION_3;
  pmo.OriginalMsgHandle = create_handle(MQHC_UNASSOCIATED_HCONN);
  OK(MQSETMP(MQHC_UNASSOCIATED_HCONN, pmo.OriginalMsgHandle, &(MQSMPO){MQSMPO_DEFAULT}, &name, &(MQPD){MQPD_DEFAULT},
             MQTYPE_STRING, MQVL_NULL_TERMINATED, "red", CODES));
  OK(MQPUT(hconn, q, &md, &pmo, 4, "body", CODES));
  gmo.Version = MQGMO_VERSION_4;
  gmo.Options = MQGMO_PROPERTIES_IN_HANDLE;
  gmo.MsgHandle = create_handle(hconn);
  OK(MQGET(hconn, q, &md, &gmo, 4, data, &length, CODES));
  CHECK(length == 4 && memcmp(data, "body", 4) == 0);
  has_colour(hconn, gmo.MsgHandle);

  MQHMSG copy = create_handle(hconn);
  OK(MQMHBUF(hconn, gmo.MsgHandle, &(MQMHBO){MQMHBO_DEFAULT}, &all, &md, sizeof data, data, &length, CODES));
  CHECK(memcmp(data, MQRFH_STRUC_ID, 4) == 0);
  OK(MQBUFMH(hconn, copy, &(MQBMHO){MQBMHO_DEFAULT}, &md, length, data, &length, CODES));
  has_colour(hconn, copy);
  OK(MQDLTMP(hconn, copy, &(MQDMPO){MQDMPO_DEFAULT}, &name, CODES));
  GIVES(MQRC_PROPERTY_NOT_AVAILABLE, MQDLTMP(hconn, copy, &(MQDMPO){MQDMPO_DEFAULT}, &name, CODES));
}

CASE(durable_subscriptions) {
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = MQHO_NONE, subscription, topic;
  struct {
    MQSD sd;
    char resolved[8];
  } by_offset = {{MQSD_DEFAULT}, ""};
  MQSD *sd = &by_offset.sd;
  sd->Options = MQSO_CREATE | MQSO_MANAGED | MQSO_DURABLE;
  sd->ObjectString = string("durable");
  sd->SubName = string("durable");
  sd->ResObjectString.VSOffset = sizeof *sd;
  sd->ResObjectString.VSBufSize = sizeof by_offset.resolved;
  OK(MQSUB(hconn, sd, &q, &subscription, CODES));
  CHECK(sd->ResObjectString.VSLength == 7 && strcmp(by_offset.resolved, "durable") == 0);
  OK(MQDISC(&hconn, CODES));

  MQOD od = {MQOD_DEFAULT};
  od.Version = MQOD_VERSION_4;
  od.ObjectType = MQOT_TOPIC;
  od.ObjectString = string("durable");
  OK(MQOPEN(hconn = connect_with(0), &od, MQOO_OUTPUT, &topic, CODES));
  OK(put_text(hconn, topic, "meanwhile", 0));
  sd->Options = MQSO_RESUME | MQSO_MANAGED | MQSO_DURABLE;
  OK(MQSUB(hconn, sd, (q = MQHO_NONE, &q), &subscription, CODES));
  CHECK(strcmp(get_text(hconn, q, 0), "meanwhile") == 0);
  OK(MQCLOSE(hconn, &subscription, MQCO_REMOVE_SUB, CODES));
  GIVES(MQRC_NO_SUBSCRIPTION, MQSUB(hconn, sd, (q = MQHO_NONE, &q), &subscription, CODES));
}

CASE(a_retained_publication_is_requested) {
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = MQHO_NONE, subscription, topic;
  MQOD od = {MQOD_DEFAULT};
  od.Version = MQOD_VERSION_4;
  od.ObjectType = MQOT_TOPIC;
  od.ObjectString = string("retained");
  OK(MQOPEN(hconn, &od, MQOO_OUTPUT, &topic, CODES));
  OK(put_text(hconn, topic, "kept", MQPMO_RETAIN));
  MQSD sd = {MQSD_DEFAULT};
  sd.Options = MQSO_CREATE | MQSO_MANAGED | MQSO_PUBLICATIONS_ON_REQUEST;
  sd.ObjectString = string("retained");
  OK(MQSUB(hconn, &sd, &q, &subscription, CODES));
  CHECK(depth(hconn, q) == 0);
  MQSRO sro = {MQSRO_DEFAULT};
  OK(MQSUBRQ(hconn, subscription, MQSR_ACTION_PUBLICATION, &sro, CODES));
  CHECK(sro.NumPubs == 1 && strcmp(get_text(hconn, q, 0), "kept") == 0);
}
