// Segments, browse marks and tokens.
#include "../check.h"

CASE(segments_marks_and_tokens) {
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  OK(put_text(hconn, q, "first", 0));
  MQMD md = {MQMD_DEFAULT};
  MQPMO pmo = {MQPMO_DEFAULT};
  md.Version = MQMD_VERSION_2;
  pmo.Version = MQPMO_VERSION_2;
  pmo.Options = MQPMO_LOGICAL_ORDER | MQPMO_NEW_MSG_ID;
  md.MsgFlags = MQMF_SEGMENT;
  OK(MQPUT(hconn, q, &md, &pmo, 3, "sec", CODES));
  md.MsgFlags = MQMF_LAST_SEGMENT;
  OK(MQPUT(hconn, q, &md, &pmo, 3, "ond", CODES));
  CHECK(md.Offset == 3);

  char text[8] = "";
  MQLONG length;
  MQGMO gmo = {MQGMO_DEFAULT};
  gmo.Version = MQGMO_VERSION_3;
  gmo.MatchOptions = MQMO_NONE;
  gmo.Options = MQGMO_BROWSE_HANDLE | MQGMO_COMPLETE_MSG;
  OK(MQGET(hconn, q, &md, &gmo, sizeof text, text, &length, CODES));
  OK(MQGET(hconn, q, &md, &gmo, sizeof text, text, &length, CODES));
  gmo.MatchOptions = MQMO_MATCH_MSG_TOKEN;
  gmo.Options = MQGMO_COMPLETE_MSG;
  OK(MQGET(hconn, q, &md, &gmo, sizeof text, text, &length, CODES));
  CHECK(strcmp(text, "second") == 0 && depth(hconn, q) == 1);
}
