// Until its input ends, puts the next number to C.IN, and moves it to C.OUT in a unit of work. It prints each number
// that it has moved. Any reason but a unit's being backed out ends it, as does a number out of turn.
#include "check.h"

#include <poll.h>

static bool move(MQHCONN hconn, MQHOBJ in, MQHOBJ out, const char *number) {
  const char *got = get_text(hconn, in, MQGMO_SYNCPOINT | MQGMO_WAIT);
  if (rc == MQRC_NONE) {
    CHECK(strcmp(got, number) == 0);
    put_text(hconn, out, got, MQPMO_SYNCPOINT);
  }
  if (rc == MQRC_NONE) {
    MQCMIT(hconn, CODES);
  }
  if (rc == MQRC_BACKED_OUT) {
    OK(MQBACK(hconn, CODES));
    return false;
  }
  OK((void)0);
  return true;
}

int main(void) {
  MQHCONN hconn = connect_with(MQCNO_RECONNECT);
  MQHOBJ in = open_queue(hconn, "C.IN", MQOO_INPUT_SHARED | MQOO_OUTPUT), out = open_queue(hconn, "C.OUT", MQOO_OUTPUT);
  setlinebuf(stdout);
  for (int n = 0; poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, 0) == 0; n++) {
    char number[16];
    snprintf(number, sizeof number, "%d", n);
    OK(put_text(hconn, in, number, MQPMO_NO_SYNCPOINT));
    while (!move(hconn, in, out, number)) {
    }
    puts(number);
  }
  OK(MQDISC(&hconn, CODES));
  return 0;
}
