// Connects without a channel as root, gives up root, and prints the reason for connecting again.
#include "check.h"

int main(void) {
  MQHCONN hconn = connect_with(0);
  OK(put_text(hconn, open_own(hconn), "local", 0));
  OK(MQDISC(&hconn, CODES));
  CHECK(setgid(65534) == 0 && setuid(65534) == 0);
  MQCONN("QM1", &hconn, CODES);
  printf("%d\n", rc);
  return 0;
}
