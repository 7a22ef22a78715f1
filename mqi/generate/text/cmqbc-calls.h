
typedef MQLONG MQHBAG;
typedef MQHBAG *PMQHBAG;

/* Troika has no bags. Each of these fails with MQRC_FUNCTION_NOT_SUPPORTED. */
void MQENTRY mqCreateBag(MQLONG options, PMQHBAG bag, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqDeleteBag(PMQHBAG bag, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqAddInquiry(MQHBAG bag, MQLONG selector, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqAddInteger(MQHBAG bag, MQLONG selector, MQLONG value, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqAddIntegerFilter(MQHBAG bag, MQLONG selector, MQLONG value, MQLONG comparison, PMQLONG compCode,
    PMQLONG reason);
void MQENTRY mqAddString(MQHBAG bag, MQLONG selector, MQLONG length, PMQCHAR buffer, PMQLONG compCode,
    PMQLONG reason);
void MQENTRY mqAddStringFilter(MQHBAG bag, MQLONG selector, MQLONG length, PMQCHAR buffer, MQLONG comparison,
    PMQLONG compCode, PMQLONG reason);
void MQENTRY mqAddByteString(MQHBAG bag, MQLONG selector, MQLONG length, PMQBYTE buffer, PMQLONG compCode,
    PMQLONG reason);
void MQENTRY mqExecute(MQHCONN hconn, MQLONG command, MQHBAG options, MQHBAG request, MQHBAG response,
    MQHOBJ commandQueue, MQHOBJ replyQueue, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqCountItems(MQHBAG bag, MQLONG selector, PMQLONG count, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqInquireItemInfo(MQHBAG bag, MQLONG selector, MQLONG index, PMQLONG found, PMQLONG type,
    PMQLONG compCode, PMQLONG reason);
void MQENTRY mqInquireBag(MQHBAG bag, MQLONG selector, MQLONG index, PMQHBAG value, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqInquireInteger(MQHBAG bag, MQLONG selector, MQLONG index, PMQLONG value, PMQLONG compCode,
    PMQLONG reason);
void MQENTRY mqInquireString(MQHBAG bag, MQLONG selector, MQLONG index, MQLONG room, PMQCHAR buffer, PMQLONG length,
    PMQLONG ccsid, PMQLONG compCode, PMQLONG reason);
void MQENTRY mqInquireByteString(MQHBAG bag, MQLONG selector, MQLONG index, MQLONG room, PMQBYTE buffer,
    PMQLONG length, PMQLONG compCode, PMQLONG reason);
