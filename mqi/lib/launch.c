// Starts the agent so that the program never sees it: it is no child for wait to find, it causes no SIGCHLD, and it
// has its own session, which Ctrl-C does not reach. A short-lived go-between spawns it and leaves it an orphan.
#include "launch.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CONTROL = 3, STACK_SIZE = 256 << 10 };

static char program[PATH_MAX + 32];

// The agent is ../bin/troika-client from the library. This runs at loading, while a relative path still holds.
__attribute__((constructor)) static void find_program(void) {
  Dl_info library;
  char path[PATH_MAX];
  if (dladdr(program, &library) != 0 && realpath(library.dli_fname, path) != NULL) {
    snprintf(program, sizeof program, "%.*s/../bin/troika-client", (int)(strrchr(path, '/') - path), path);
  }
}

struct plan {
  int control;
  long descriptors;
  posix_spawnattr_t attributes;
};

// The go-between shares the program's memory, so it makes system calls directly, past any wrapper that keeps notes.
// Its exit status is an errno.
__attribute__((no_sanitize("address", "thread"))) static int go_between(void *argument) {
  const struct plan *plan = argument;
  long control = syscall(SYS_fcntl, plan->control, F_DUPFD, CONTROL + 1);
  if (control < 0 || syscall(SYS_dup3, control, CONTROL, 0) < 0 || syscall(SYS_chdir, "/") < 0) {
    return errno;
  }
  if (syscall(SYS_close_range, CONTROL + 1, ~0U, 0) < 0) { // before Linux 5.9
    for (long descriptor = CONTROL + 1; descriptor < plan->descriptors; descriptor++) {
      syscall(SYS_close, descriptor);
    }
  }
  for (int descriptor = 0; descriptor < CONTROL; descriptor++) {
    syscall(SYS_close, descriptor);
    if (syscall(SYS_openat, AT_FDCWD, "/dev/null", O_RDWR) < 0) {
      return errno;
    }
  }
  static char verb[] = "mqi-agent";
  char *arguments[] = {program, verb, NULL};
  pid_t agent;
  return posix_spawn(&agent, program, NULL, &plan->attributes, arguments, environ);
}

// The C library's clone under its second name. The thread sanitizer takes the first for a fork.
extern __typeof__(clone) __clone;

// Returns an errno. Signals are blocked meanwhile, so that no handler of the program's runs in the go-between.
static int run_go_between(struct plan *plan, char *stack) {
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pid_t child = __clone(go_between, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK, plan);
  if (child < 0 && errno == EINVAL) { // an emulator may insist on the signal
    child = __clone(go_between, stack + STACK_SIZE, CLONE_VM | CLONE_VFORK | SIGCHLD, plan);
  }
  int error = child < 0 ? errno : 0, status;
  if (child > 0 && waitpid(child, &status, __WALL) == child) {
    error = WIFEXITED(status) ? WEXITSTATUS(status) : EINTR;
  }
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

bool launch_agent(int control) {
  struct plan plan = {.control = control, .descriptors = sysconf(_SC_OPEN_MAX)};
  sigset_t all, none;
  sigfillset(&all);
  sigemptyset(&none);
  posix_spawnattr_init(&plan.attributes);
  posix_spawnattr_setsigdefault(&plan.attributes, &all);
  posix_spawnattr_setsigmask(&plan.attributes, &none);
  posix_spawnattr_setflags(&plan.attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
  char *stack = malloc(STACK_SIZE);
  int error = stack == NULL ? ENOMEM : run_go_between(&plan, stack);
  free(stack);
  posix_spawnattr_destroy(&plan.attributes);
  if (error != 0) {
    dprintf(STDERR_FILENO, "Troika's MQI library cannot run %s: %s\n", program, strerror(error));
  }
  return error == 0;
}
