// The MQAI's bags are refused. The functions exist because pymqi does not load without them.
#include "connection.h"

#pragma GCC visibility push(default)
#include <cmqbc.h>
#pragma GCC visibility pop

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define REFUSED { refuse(compCode, reason); }

static void refuse(PMQLONG compCode, PMQLONG reason) {
  if (compCode != NULL && reason != NULL) {
    *compCode = MQCC_FAILED;
    *reason = MQRC_FUNCTION_NOT_SUPPORTED;
  }
}

void mqCreateBag(MQLONG options, PMQHBAG bag, PMQLONG compCode, PMQLONG reason) REFUSED
void mqDeleteBag(PMQHBAG bag, PMQLONG compCode, PMQLONG reason) REFUSED
void mqAddInquiry(MQHBAG bag, MQLONG selector, PMQLONG compCode, PMQLONG reason) REFUSED
void mqAddInteger(MQHBAG bag, MQLONG selector, MQLONG value, PMQLONG compCode, PMQLONG reason) REFUSED
void mqAddIntegerFilter(MQHBAG bag, MQLONG selector, MQLONG value, MQLONG comparison, PMQLONG compCode,
    PMQLONG reason) REFUSED
void mqAddString(MQHBAG bag, MQLONG selector, MQLONG length, PMQCHAR buffer, PMQLONG compCode,
    PMQLONG reason) REFUSED
void mqAddStringFilter(MQHBAG bag, MQLONG selector, MQLONG length, PMQCHAR buffer, MQLONG comparison,
    PMQLONG compCode, PMQLONG reason) REFUSED
void mqAddByteString(MQHBAG bag, MQLONG selector, MQLONG length, PMQBYTE buffer, PMQLONG compCode,
    PMQLONG reason) REFUSED
void mqExecute(MQHCONN hconn, MQLONG command, MQHBAG options, MQHBAG request, MQHBAG response,
    MQHOBJ commandQueue, MQHOBJ replyQueue, PMQLONG compCode, PMQLONG reason) REFUSED
void mqCountItems(MQHBAG bag, MQLONG selector, PMQLONG count, PMQLONG compCode, PMQLONG reason) REFUSED
void mqInquireItemInfo(MQHBAG bag, MQLONG selector, MQLONG index, PMQLONG found, PMQLONG type,
    PMQLONG compCode, PMQLONG reason) REFUSED
void mqInquireBag(MQHBAG bag, MQLONG selector, MQLONG index, PMQHBAG value, PMQLONG compCode, PMQLONG reason) REFUSED
void mqInquireInteger(MQHBAG bag, MQLONG selector, MQLONG index, PMQLONG value, PMQLONG compCode,
    PMQLONG reason) REFUSED
void mqInquireString(MQHBAG bag, MQLONG selector, MQLONG index, MQLONG room, PMQCHAR buffer, PMQLONG length,
    PMQLONG ccsid, PMQLONG compCode, PMQLONG reason) REFUSED
void mqInquireByteString(MQHBAG bag, MQLONG selector, MQLONG index, MQLONG room, PMQBYTE buffer,
    PMQLONG length, PMQLONG compCode, PMQLONG reason) REFUSED
