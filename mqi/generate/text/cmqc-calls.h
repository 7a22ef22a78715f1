
typedef void MQENTRY MQCB_FUNCTION(MQHCONN hconn, PMQVOID md, PMQVOID gmo, PMQVOID buffer, PMQCBC context);
typedef MQCB_FUNCTION *PMQCB_FUNCTION;

void MQENTRY MQCONN(PMQCHAR name, PMQHCONN hconn, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQCONNX(PMQCHAR name, PMQCNO cno, PMQHCONN hconn, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQDISC(PMQHCONN hconn, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQOPEN(MQHCONN hconn, PMQVOID od, MQLONG options, PMQHOBJ hobj, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQCLOSE(MQHCONN hconn, PMQHOBJ hobj, MQLONG options, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQINQ(MQHCONN hconn, MQHOBJ hobj, MQLONG selectorCount, PMQLONG selectors, MQLONG intCount, PMQLONG ints,
    MQLONG charLength, PMQCHAR chars, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQSET(MQHCONN hconn, MQHOBJ hobj, MQLONG selectorCount, PMQLONG selectors, MQLONG intCount, PMQLONG ints,
    MQLONG charLength, PMQCHAR chars, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQSUB(MQHCONN hconn, PMQVOID sd, PMQHOBJ hobj, PMQHOBJ hsub, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQSUBRQ(MQHCONN hconn, MQHOBJ hsub, MQLONG action, PMQVOID sro, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQPUT(MQHCONN hconn, MQHOBJ hobj, PMQVOID md, PMQVOID pmo, MQLONG length, PMQVOID buffer,
    PMQLONG compCode, PMQLONG reason);
void MQENTRY MQPUT1(MQHCONN hconn, PMQVOID od, PMQVOID md, PMQVOID pmo, MQLONG length, PMQVOID buffer,
    PMQLONG compCode, PMQLONG reason);
void MQENTRY MQGET(MQHCONN hconn, MQHOBJ hobj, PMQVOID md, PMQVOID gmo, MQLONG length, PMQVOID buffer,
    PMQLONG dataLength, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQBEGIN(MQHCONN hconn, PMQVOID bo, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQCMIT(MQHCONN hconn, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQBACK(MQHCONN hconn, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQSTAT(MQHCONN hconn, MQLONG type, PMQVOID sts, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQCB(MQHCONN hconn, MQLONG operation, PMQVOID cbd, MQHOBJ hobj, PMQVOID md, PMQVOID gmo,
    PMQLONG compCode, PMQLONG reason);
void MQENTRY MQCTL(MQHCONN hconn, MQLONG operation, PMQVOID ctlo, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQCRTMH(MQHCONN hconn, PMQVOID cmho, PMQHMSG hmsg, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQDLTMH(MQHCONN hconn, PMQHMSG hmsg, PMQVOID dmho, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQSETMP(MQHCONN hconn, MQHMSG hmsg, PMQVOID smpo, PMQVOID name, PMQVOID pd, MQLONG type, MQLONG length,
    PMQVOID value, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQINQMP(MQHCONN hconn, MQHMSG hmsg, PMQVOID impo, PMQVOID name, PMQVOID pd, PMQLONG type, MQLONG length,
    PMQVOID value, PMQLONG dataLength, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQDLTMP(MQHCONN hconn, MQHMSG hmsg, PMQVOID dmpo, PMQVOID name, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQMHBUF(MQHCONN hconn, MQHMSG hmsg, PMQVOID mhbo, PMQVOID name, PMQVOID md, MQLONG length,
    PMQVOID buffer, PMQLONG dataLength, PMQLONG compCode, PMQLONG reason);
void MQENTRY MQBUFMH(MQHCONN hconn, MQHMSG hmsg, PMQVOID bmho, PMQVOID md, MQLONG length, PMQVOID buffer,
    PMQLONG dataLength, PMQLONG compCode, PMQLONG reason);
