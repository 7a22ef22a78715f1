// The client library, libmqic. The loader resolves each of its verbs to libmqm's, so a process that has both libraries
// has one set of connections. The build names other functions for MQCONN and MQCONNX, which always use a channel.
#include "../lib/connection.h"

#define FORWARD(verb)                                                            \
  extern __typeof__(verb) troika_##verb __attribute__((visibility("default")));  \
  static __typeof__(verb) *resolve_##verb(void) { return troika_##verb; }        \
  __typeof__(verb) verb __attribute__((ifunc("resolve_" #verb)))

FORWARD(MQCONN); FORWARD(MQCONNX); FORWARD(MQDISC);
FORWARD(MQOPEN); FORWARD(MQCLOSE); FORWARD(MQINQ); FORWARD(MQSET); FORWARD(MQSUB); FORWARD(MQSUBRQ);
FORWARD(MQPUT); FORWARD(MQPUT1); FORWARD(MQGET); FORWARD(MQBEGIN); FORWARD(MQCMIT); FORWARD(MQBACK); FORWARD(MQSTAT);
FORWARD(MQCB); FORWARD(MQCTL);
FORWARD(MQCRTMH); FORWARD(MQDLTMH); FORWARD(MQSETMP); FORWARD(MQINQMP); FORWARD(MQDLTMP);
FORWARD(MQMHBUF); FORWARD(MQBUFMH);
