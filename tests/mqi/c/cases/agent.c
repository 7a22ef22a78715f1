// When the agent ends.
#include "agent.h"
#include "../check.h"

#include <dirent.h>
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>

static char mark[64];

void mark_agent(void) {
  snprintf(mark, sizeof mark, "AGENT_OF=%d at %ld", getpid(), (long)time(NULL));
  putenv(mark);
}

static bool file_has(const char *pid, const char *name, const char *word) {
  char path[300], *item = NULL;
  size_t room = 0;
  bool found = false;
  snprintf(path, sizeof path, "/proc/%s/%s", pid, name);
  FILE *file = fopen(path, "r");
  if (file != NULL) {
    while (!found && getdelim(&item, &room, '\0', file) > 0) {
      found = strcmp(item, word) == 0;
    }
    fclose(file);
  }
  free(item);
  return found;
}

pid_t own_agent(void) {
  DIR *processes = opendir("/proc");
  pid_t agent = 0;
  CHECK(processes != NULL);
  for (const struct dirent *entry; (entry = readdir(processes)) != NULL;) {
    if (file_has(entry->d_name, "cmdline", "mqi-agent") && file_has(entry->d_name, "environ", mark)) {
      agent = atoi(entry->d_name);
    }
  }
  closedir(processes);
  return agent;
}

// Reports whether every thread of a process has acted on SIGSTOP.
static bool stands_still(pid_t pid) {
  char pattern[64], state = 'T';
  glob_t threads;
  snprintf(pattern, sizeof pattern, "/proc/%d/task/*/stat", pid);
  CHECK(glob(pattern, 0, NULL, &threads) == 0);
  for (size_t n = 0; n < threads.gl_pathc && state == 'T'; n++) {
    FILE *file = fopen(threads.gl_pathv[n], "r");
    CHECK(file != NULL && fscanf(file, "%*d %*s %c", &state) == 1 && fclose(file) == 0);
  }
  globfree(&threads);
  return state == 'T';
}

static void *commit(void *hconn) {
  do {
    MQCMIT(*(MQHCONN *)hconn, CODES);
  } while (rc == MQRC_CALL_IN_PROGRESS);
  GIVES(MQRC_CONNECTION_BROKEN, (void)0);
  return NULL;
}

CASE(the_agent_dies_during_a_commit) {
  mark_agent();
  MQHCONN hconn = connect_with(MQCNO_HANDLE_SHARE_NO_BLOCK | MQCNO_RECONNECT);
  MQHOBJ q = open_own(hconn);
  pid_t agent = own_agent();
  pthread_t thread;
  OK(put_text(hconn, q, "in doubt", MQPMO_SYNCPOINT));
  CHECK(agent > 0 && kill(agent, SIGSTOP) == 0);
  AWAIT(stands_still(agent));
  pthread_create(&thread, NULL, commit, &hconn);
  // A call that is refused for its arguments reaches no agent, but shows when the other thread has the connection.
  AWAIT((MQSTAT(hconn, 0, NULL, CODES), rc == MQRC_CALL_IN_PROGRESS));
  kill(agent, SIGKILL);
  pthread_join(thread, NULL);
  GIVES(MQRC_CONNECTION_BROKEN, put_text(hconn, q, "later", 0));
  GIVES(MQRC_CONNECTION_BROKEN, MQDISC(&hconn, CODES));
  AWAIT(own_agent() == 0);

  q = open_own(hconn = connect_with(0));
  CHECK(own_agent() > 0);
  AWAIT(depth(hconn, q) == 0);
}

CASE(a_broken_connection_is_replaced_without_mqdisc) {
  mark_agent();
  MQHCONN broken = connect_with(0), hconn;
  pid_t agent = own_agent();
  CHECK(agent > 0 && kill(agent, SIGKILL) == 0);
  AWAIT(own_agent() == 0);
  GIVES(MQRC_CONNECTION_BROKEN, MQCMIT(broken, CODES));
  OK(MQCONN("QM1", &hconn, CODES));
  OK(put_text(hconn, open_own(hconn), "again", 0));
  GIVES(MQRC_HCONN_ERROR, MQCMIT(broken, CODES));
}

// A service manager signals every process of a service at once, and the program may still want to commit.
CASE(the_agent_ends_with_the_program_and_no_sooner) {
  mark_agent();
  pid_t program = fork();
  if (program == 0) {
    MQHCONN hconn = connect_with(0);
    MQHOBJ q = open_own(hconn);
    pid_t agent = own_agent();
    CHECK(agent > 0 && kill(agent, SIGTERM) == 0 && kill(agent, SIGINT) == 0 && kill(agent, SIGHUP) == 0);
    for (int n = 0; n < 20; n++) {
      OK(put_text(hconn, q, "last words", 0));
    }
    _exit(0);
  }
  int status;
  CHECK(waitpid(program, &status, 0) == program && status == 0);
  AWAIT(own_agent() == 0);
}
