// Makes its effective group its real one, as a set-group-ID program may, and then fails to connect.
#include "check.h"

int main(void) {
  MQHCONN hconn;
  CHECK(setregid(getegid(), getegid()) == 0);
  MQCONN("NONE", &hconn, CODES);
  printf("%d\n", (int)getgid());
  return cc != MQCC_FAILED;
}
