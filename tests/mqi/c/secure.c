// secure KEY-REPOSITORY PASSWORD PEER-NAME [TABLE-URL]
//
// Connects over TLS, by an MQCD or by a channel table, and prints the reason. It then waits for its input to end.
#include "check.h"

int main(int argc, char **argv) {
  MQCD cd = {MQCD_CLIENT_CONN_DEFAULT};
  cd.Version = MQCD_VERSION_7;
  strcpy(cd.ChannelName, "APP.SVRCONN");
  strcpy(cd.ConnectionName, getenv("CONNAME"));
  strcpy(cd.SSLCipherSpec, "ANY_TLS12_OR_HIGHER");
  cd.SSLPeerNamePtr = argv[3];
  cd.SSLPeerNameLength = (MQLONG)strlen(argv[3]);

  // These are found by their offsets, and the others by pointers.
  struct options {
    MQCNO cno;
    MQBNO bno;
    MQSCO sco;
    char password[32];
  } all = {{MQCNO_DEFAULT}, {MQBNO_DEFAULT}, {MQSCO_DEFAULT}, ""};
  all.sco.Version = MQSCO_VERSION_6;
  strcpy(all.sco.KeyRepository, argv[1]);
  strcpy(all.password, argv[2]);
  all.sco.KeyRepoPasswordOffset = sizeof all.sco;
  all.sco.KeyRepoPasswordLength = (MQLONG)strlen(argv[2]);
  all.bno.ApplType = MQBNO_BALTYPE_REQREP;
  all.bno.Timeout = 42;
  all.cno.Version = MQCNO_VERSION_8;
  all.cno.Options = MQCNO_RECONNECT;
  all.cno.SSLConfigOffset = offsetof(struct options, sco);
  all.cno.BalanceParmsOffset = offsetof(struct options, bno);
  memcpy(all.cno.ApplName, "payments", 8);
  if (argc > 4) {
    all.cno.CCDTUrlPtr = argv[4];
    all.cno.CCDTUrlLength = (MQLONG)strlen(argv[4]);
  } else {
    all.cno.ClientConnPtr = &cd;
  }
  MQHCONN hconn;
  MQCONNX("QM1", &all.cno, &hconn, CODES);
  printf("%d\n", rc);
  fflush(stdout);
  while (getchar() != EOF) {
  }
  return 0;
}
