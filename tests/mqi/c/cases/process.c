// The library in a program that forks, has threads and takes signals.
#include "../check.h"
#include "agent.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/time.h>
#include <sys/wait.h>

enum { THREADS = 64, ROUNDS = 10 };

static void succeeds(pid_t child) {
  int status;
  CHECK(waitpid(child, &status, 0) == child && status == 0);
}

CASE(fork_before_and_after_connecting) {
  pid_t child = fork();
  if (child == 0) {
    MQHCONN own = connect_with(0);
    OK(put_text(own, open_own(own), "first child", 0));
    _exit(0);
  }
  succeeds(child);
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  OK(put_text(hconn, q, "parent", MQPMO_SYNCPOINT));
  if ((child = fork()) == 0) {
    GIVES(MQRC_HCONN_ERROR, MQBACK(hconn, CODES));
    MQHCONN own = connect_with(0);
    CHECK(strcmp(get_text(own, open_own(own), MQGMO_SYNCPOINT), "first child") == 0);
    _exit(0); // which backs that out
  }
  succeeds(child);
  CHECK(strcmp(get_text(hconn, q, MQGMO_WAIT), "first child") == 0);
  OK(MQCMIT(hconn, CODES));
  CHECK(strcmp(get_text(hconn, q, 0), "parent") == 0);
}

// A child that kept its parent's sockets would keep the parent's unit of work open after the parent's death.
CASE(a_child_outlives_its_parent) {
  int hold[2];
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  OK(put_text(hconn, q, "taken", 0));
  CHECK(pipe(hold) == 0);
  pid_t parent = fork();
  if (parent == 0) {
    MQHCONN own = connect_with(0);
    OK(get_text(own, open_own(own), MQGMO_SYNCPOINT));
    close(hold[1]);
    _exit(fork() == 0 && read(hold[0], &(char){0}, 1));
  }
  succeeds(parent);
  CHECK(strcmp(get_text(hconn, q, MQGMO_WAIT), "taken") == 0);
}

static void *work(void *shared) {
  MQHCONN hconn = shared != NULL ? *(MQHCONN *)shared : connect_with(0);
  MQHOBJ q = open_own(hconn);
  for (int n = 0; n < ROUNDS; n++) {
    MQMD md = {MQMD_DEFAULT};
    struct {
      pthread_t thread;
      long round;
    } sent = {pthread_self(), n}, got;
    MQLONG length;
    OK(MQPUT(hconn, q, &md, &(MQPMO){MQPMO_DEFAULT}, sizeof sent, &sent, CODES));
    OK(MQGET(hconn, q, &md, &(MQGMO){MQGMO_DEFAULT}, sizeof got, &got, &length, CODES));
    CHECK(memcmp(&sent, &got, sizeof sent) == 0);
  }
  if (shared == NULL) {
    OK(MQDISC(&hconn, CODES));
  }
  return NULL;
}

CASE(sixty_four_threads) {
  MQHCONN shared = connect_with(MQCNO_HANDLE_SHARE_BLOCK);
  for (int sharing = 0; sharing < 2; sharing++) {
    pthread_t threads[THREADS];
    for (int n = 0; n < THREADS; n++) {
      CHECK(pthread_create(&threads[n], NULL, work, sharing ? &shared : NULL) == 0);
    }
    for (int n = 0; n < THREADS; n++) {
      pthread_join(threads[n], NULL);
    }
  }
}

static void *take_and_end(void *others) {
  GIVES(MQRC_HCONN_ERROR, MQCMIT(*(MQHCONN *)others, CODES));
  MQHCONN hconn = connect_with(0);
  OK(get_text(hconn, open_own(hconn), MQGMO_SYNCPOINT));
  return NULL;
}

CASE(an_unshared_connection_ends_with_its_thread) {
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  pthread_t thread;
  OK(put_text(hconn, q, "taken", 0));
  pthread_create(&thread, NULL, take_and_end, &hconn);
  pthread_join(thread, NULL);
  CHECK(strcmp(get_text(hconn, q, MQGMO_WAIT), "taken") == 0);
}

static volatile sig_atomic_t seen[NSIG];

static void note(int signal) { seen[signal] = 1; }

CASE(signals) {
  // Without SA_RESTART, each alarm interrupts a system call.
  const int noted[] = {SIGALRM, SIGCHLD, SIGINT, SIGPIPE, SIGURG};
  for (size_t n = 0; n < sizeof noted / sizeof *noted; n++) {
    sigaction(noted[n], &(struct sigaction){.sa_handler = note}, NULL);
  }
  CHECK(setpgid(0, 0) == 0);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 500}, {0, 500}}, NULL);
  mark_agent();
  MQHCONN hconn = connect_with(0);
  MQHOBJ q = open_own(hconn);
  kill(0, SIGINT); // as Ctrl-C does
  static char sent[1 << 20], got[sizeof sent];
  for (int n = 0; n < ROUNDS; n++) {
    MQLONG length;
    memset(sent + n, n, sizeof sent - (size_t)n);
    OK(MQPUT(hconn, q, &(MQMD){MQMD_DEFAULT}, &(MQPMO){MQPMO_DEFAULT}, sizeof sent, sent, CODES));
    OK(MQGET(hconn, q, &(MQMD){MQMD_DEFAULT}, &(MQGMO){MQGMO_DEFAULT}, sizeof got, got, &length, CODES));
    CHECK(memcmp(sent, got, sizeof sent) == 0);
  }
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 0}, {0, 0}}, NULL);
  CHECK(waitpid(-1, NULL, WNOHANG | __WALL) == -1 && errno == ECHILD);
  pid_t agent = own_agent();
  CHECK(agent > 0 && kill(agent, SIGKILL) == 0);
  AWAIT(own_agent() == 0);
  GIVES(MQRC_CONNECTION_BROKEN, put_text(hconn, q, "to nobody", 0));
  CHECK(seen[SIGALRM] && seen[SIGINT] && !seen[SIGCHLD] && !seen[SIGPIPE]);
  for (size_t n = 0; n < sizeof noted / sizeof *noted; n++) {
    struct sigaction now;
    CHECK(sigaction(noted[n], NULL, &now) == 0 && now.sa_handler == note);
  }
}

CASE(the_agent_keeps_no_descriptor_of_the_programs) {
  int ends[2];
  CHECK(pipe2(ends, O_NONBLOCK) == 0);
  close(STDIN_FILENO);
  connect_with(0);
  close(ends[1]);
  CHECK(read(ends[0], &(char){0}, 1) == 0 && fcntl(STDIN_FILENO, F_GETFD) == -1);
}

CASE(each_connect_reads_the_environment) {
  MQHCONN hconn = connect_with(0);
  OK(MQDISC(&hconn, CODES));
  char changed[200];
  snprintf(changed, sizeof changed, "NO.SUCH%s", strchr(getenv("MQSERVER"), '/'));
  setenv("MQSERVER", changed, 1);
  GIVES(MQRC_UNKNOWN_CHANNEL_NAME, MQCONN("QM1", &hconn, CODES));
}
