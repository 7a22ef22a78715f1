// For each line "OPERATION COUNT" of its input, does the operation so many times with 2 KB messages, and prints the
// nanoseconds that all took.
#include "check.h"

#include <time.h>

static long now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1000000000 + time.tv_nsec;
}

static void operate(MQHCONN hconn, MQHOBJ q, const char *operation) {
  static char data[2048];
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  MQLONG length;
  if (strcmp(operation, "get") == 0) {
    OK(MQGET(hconn, q, &md, &(MQGMO){MQGMO_DEFAULT}, sizeof data, data, &length, CODES));
    return;
  }
  bool commit = strcmp(operation, "commit") == 0;
  md.Persistence = commit ? MQPER_PERSISTENT : MQPER_NOT_PERSISTENT;
  pmo.Options = commit ? MQPMO_SYNCPOINT : MQPMO_NO_SYNCPOINT;
  OK(MQPUT(hconn, q, &md, &pmo, sizeof data, data, CODES));
  if (commit) {
    OK(MQCMIT(hconn, CODES));
  }
}

int main(void) {
  MQHCONN hconn = connect_with(MQCNO_RECONNECT);
  MQHOBJ passing = open_queue(hconn, "PASSING", MQOO_INPUT_SHARED | MQOO_OUTPUT);
  MQHOBJ kept = open_queue(hconn, "KEPT", MQOO_OUTPUT);
  char operation[16];
  setlinebuf(stdout);
  for (int count; scanf("%15s %d", operation, &count) == 2;) {
    long start = now();
    for (int n = 0; n < count; n++) {
      operate(hconn, strcmp(operation, "commit") == 0 ? kept : passing, operation);
    }
    printf("%ld\n", now() - start);
  }
  return 0;
}
