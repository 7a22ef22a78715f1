// MQCONN, MQCONNX and MQDISC.
#include "call.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

char *send_environment(struct call *call, bool client_only) {
  char directory[PATH_MAX], *text = NULL;
  size_t length = 0;
  FILE *out = open_memstream(&text, &length);
  if (out != NULL) {
    fprintf(out, "%s%c%s%c%d%c", getcwd(directory, sizeof directory) != NULL ? directory : "/", 0,
            program_invocation_short_name, 0, (int)getpid(), 0);
    if (getauxval(AT_SECURE) != 0) { // whoever runs a set-user-ID program must not choose a file for it to write
      fprintf(out, "TROIKA_MQI_LOG=%c", 0);
    }
    for (char **variable = environ; variable != NULL && *variable != NULL; variable++) {
      fprintf(out, "%s%c", *variable, 0);
    }
    if (client_only) { // the first of a name counts, so this is a default
      fprintf(out, "MQ_CONNECT_TYPE=CLIENT%c", 0);
    }
  }
  require(call, out != NULL && fclose(out) == 0, MQRC_STORAGE_NOT_AVAILABLE);
  send_bytes(call, text, length);
  return text;
}

// Sends text that a structure refers to through three fields named alike.
#define SEND_TEXT(call, argument, copy, name, error)                                                          \
  send_buffer(call, referent((argument)->original, (copy)->name##Ptr, (copy)->name##Offset), (copy)->name##Length, \
              error, error)

static void send_channel(struct call *call, void *original) {
  MQCD *cd = send_optional(call, &CD, original)->copy;
  if (cd->Version < MQCD_VERSION_9) { // the padding that ends version 8 lies here
    cd->SharingConversations = ((MQCD){MQCD_CLIENT_CONN_DEFAULT}).SharingConversations;
  }
  require(call, cd->QuantumSafeRequired == MQQSR_OPTIONAL, MQRC_CD_ERROR); // the agent cannot promise it
  send_buffer(call, cd->SSLPeerNamePtr, cd->SSLPeerNameLength, MQRC_CD_ERROR, MQRC_CD_ERROR);
}

static void send_tls(struct call *call, void *original) {
  const struct argument *argument = send_optional(call, &SCO, original);
  MQSCO *sco = argument->copy;
  if (sco->Version < MQSCO_VERSION_5) { // the padding that ends version 4 lies here
    memset(sco->CertificateLabel, 0, sizeof sco->CertificateLabel);
  }
  SEND_TEXT(call, argument, sco, KeyRepoPassword, MQRC_SCO_ERROR);
}

static void send_credentials(struct call *call, void *original) {
  const struct argument *argument = send_optional(call, &CSP, original);
  const MQCSP *csp = argument->copy;
  SEND_TEXT(call, argument, csp, CSPUserId, MQRC_CSP_ERROR);
  SEND_TEXT(call, argument, csp, CSPPassword, MQRC_CSP_ERROR);
  SEND_TEXT(call, argument, csp, Token, MQRC_CSP_ERROR);
}

static enum sharing send_options(struct call *call, void *original) {
  struct argument *argument = send_optional(call, &CNO, original);
  const MQCNO *cno = argument->copy;
  send_channel(call, referent(original, cno->ClientConnPtr, cno->ClientConnOffset));
  send_tls(call, referent(original, cno->SSLConfigPtr, cno->SSLConfigOffset));
  send_credentials(call, referent(original, cno->SecurityParmsPtr, cno->SecurityParmsOffset));
  send_optional(call, &BNO, referent(original, cno->BalanceParmsPtr, cno->BalanceParmsOffset));
  SEND_TEXT(call, argument, cno, CCDTUrl, MQRC_CNO_ERROR);
  expect_structure(call, argument);

  MQLONG share = cno->Options & (MQCNO_HANDLE_SHARE_NONE | MQCNO_HANDLE_SHARE_BLOCK | MQCNO_HANDLE_SHARE_NO_BLOCK);
  require(call, (share & (share - 1)) == 0, MQRC_OPTIONS_ERROR);
  if (share == MQCNO_HANDLE_SHARE_BLOCK) {
    return SHARED_BLOCKING;
  }
  return share == MQCNO_HANDLE_SHARE_NO_BLOCK ? SHARED_REFUSING : NOT_SHARED;
}

static struct outcome connect_anew(struct call *call, const MQCHAR48 name, enum sharing sharing, PMQHCONN hconn) {
  struct connection *c = connection_create(sharing);
  if (c == NULL) {
    return failure(MQRC_ENVIRONMENT_ERROR);
  }
  memcpy(c->asked_name, name, sizeof c->asked_name);
  memset(c->real_name, ' ', sizeof c->real_name);
  expect_bytes(call, c->real_name, sizeof c->real_name);
  struct outcome outcome = call_exchange(call, c, VERB_CONNECT);
  if (outcome.completion == MQCC_FAILED) {
    connection_close(c);
  } else {
    *hconn = c->handle;
  }
  connection_leave(c);
  return outcome;
}

// Closes a connection that has ended for good, since a program may connect again without MQDISC.
static bool close_if_broken(MQHCONN hconn) {
  struct connection *c;
  MQLONG unused;
  struct call call;
  call_init(&call, &unused, &unused);
  if (connection_enter(hconn, VERB_CONNECT, &c) != MQRC_NONE) {
    return false;
  }
  bool broken = call_exchange(&call, c, VERB_CONNECT).completion == MQCC_FAILED;
  if (broken) {
    connection_close(c);
  }
  connection_leave(c);
  return broken;
}

// A thread gets the connection that its transaction manager has opened, or the unshared one that it has already. The
// name of a group stands for any of its queue managers, so it always makes a new one.
static struct outcome connect_once(struct call *call, const MQCHAR48 name, enum sharing sharing, PMQHCONN hconn) {
  if ((*hconn = connection_by_name(name, true)) != MQHC_UNUSABLE_HCONN) {
    return (struct outcome){MQCC_OK, MQRC_NONE};
  }
  if (sharing == NOT_SHARED && name[0] != '*' && name[0] != ' ' &&
      (*hconn = connection_by_name(name, false)) != MQHC_UNUSABLE_HCONN && !close_if_broken(*hconn)) {
    return (struct outcome){MQCC_WARNING, MQRC_ALREADY_CONNECTED};
  }
  *hconn = MQHC_UNUSABLE_HCONN;
  return connect_anew(call, name, sharing, hconn);
}

// How the program has called: by which verb, and through which library.
enum { BY_MQCONNX = 1, BY_LIBMQIC = 2 };

static void connect_to(int how, const char *name, void *cno, PMQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  require(&call, cno != NULL || (how & BY_MQCONNX) == 0, MQRC_CNO_ERROR);
  require(&call, name != NULL, MQRC_Q_MGR_NAME_ERROR);
  MQCHAR48 padded;
  memset(padded, ' ', sizeof padded);
  if (name != NULL) {
    memcpy(padded, name, strnlen(name, sizeof padded));
  }
  char *environment = send_environment(&call, (how & BY_LIBMQIC) != 0);
  send_bytes(&call, padded, sizeof padded);
  enum sharing sharing = send_options(&call, cno);
  struct outcome outcome = failure(MQRC_HCONN_ERROR);
  if (hconn != NULL) {
    *hconn = MQHC_UNUSABLE_HCONN;
    outcome = call.refusal != MQRC_NONE ? failure(call.refusal) : connect_once(&call, padded, sharing, hconn);
  }
  free(environment);
  report(compCode, reason, outcome);
}

void MQCONN(PMQCHAR name, PMQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  connect_to(0, name, NULL, hconn, compCode, reason);
}
SECOND_NAME(MQCONN);

void MQCONNX(PMQCHAR name, PMQCNO cno, PMQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  connect_to(BY_MQCONNX, name, cno, hconn, compCode, reason);
}
SECOND_NAME(MQCONNX);

__attribute__((visibility("default"))) __typeof__(MQCONN) troika_client_MQCONN;
void troika_client_MQCONN(PMQCHAR name, PMQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  connect_to(BY_LIBMQIC, name, NULL, hconn, compCode, reason);
}

__attribute__((visibility("default"))) __typeof__(MQCONNX) troika_client_MQCONNX;
void troika_client_MQCONNX(PMQCHAR name, PMQCNO cno, PMQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  connect_to(BY_MQCONNX | BY_LIBMQIC, name, cno, hconn, compCode, reason);
}

void MQDISC(PMQHCONN hconn, PMQLONG compCode, PMQLONG reason) {
  struct call call;
  call_init(&call, compCode, reason);
  struct connection *c;
  require(&call, hconn != NULL, MQRC_HCONN_ERROR);
  MQLONG refusal = call.refusal != MQRC_NONE ? call.refusal : connection_enter(*hconn, VERB_DISC, &c);
  if (refusal != MQRC_NONE) {
    report(compCode, reason, failure(refusal));
    return;
  }
  struct outcome outcome = {MQCC_OK, MQRC_NONE};
  if (!c->is_xa) { // that one is the transaction manager's to close
    outcome = call_exchange(&call, c, VERB_DISC);
    connection_close(c);
  }
  connection_leave(c);
  *hconn = MQHC_UNUSABLE_HCONN;
  report(compCode, reason, outcome);
}
SECOND_NAME(MQDISC);
