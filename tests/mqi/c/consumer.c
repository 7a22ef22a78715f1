// Until its input ends, prints each message of its queue, and "reconnected" after each reconnection.
#include "check.h"

static void print(MQHCONN hconn, const MQMD *md, const MQGMO *gmo, const char *data, const MQCBC *context) {
  (void)hconn, (void)md, (void)gmo;
  if (context->CallType == MQCBCT_MSG_REMOVED) {
    printf("%.*s\n", context->DataLength, data);
  } else if (context->Reason == MQRC_RECONNECTED) {
    puts("reconnected");
  } else if (context->Reason != MQRC_RECONNECTING) {
    printf("event %d\n", context->Reason);
  }
}

int main(void) {
  MQHCONN hconn = connect_with(MQCNO_RECONNECT);
  MQCBD cbd = {MQCBD_DEFAULT};
  MQCTLO ctlo = {MQCTLO_DEFAULT};
  setlinebuf(stdout);
  cbd.CallbackFunction = (MQPTR)print;
  OK(MQCB(hconn, MQOP_REGISTER, &cbd, open_queue(hconn, own_queue(), MQOO_INPUT_SHARED), &(MQMD){MQMD_DEFAULT},
          &(MQGMO){MQGMO_DEFAULT}, CODES));
  cbd.CallbackType = MQCBT_EVENT_HANDLER;
  OK(MQCB(hconn, MQOP_REGISTER, &cbd, MQHO_UNUSABLE_HOBJ, NULL, NULL, CODES));
  OK(MQCTL(hconn, MQOP_START, &ctlo, CODES));
  puts("started");
  while (getchar() != EOF) {
  }
  OK(MQCTL(hconn, MQOP_STOP, &ctlo, CODES));
  OK(MQDISC(&hconn, CODES));
  return 0;
}
