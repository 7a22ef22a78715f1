// Loads and unloads each name of the library, and then forks and ends a thread, which would run unloaded code.
#include <cmqc.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *use(void *name) {
  void *library = dlopen(name, RTLD_NOW);
  MQHCONN hconn;
  MQLONG cc, rc = -1;
  if (library != NULL) {
    ((__typeof__(MQCONN) *)dlsym(library, "MQCONN"))("QM1", &hconn, &cc, &rc);
    dlclose(library);
  }
  printf("%d\n", rc);
  return NULL;
}

int main(int argc, char **argv) {
  for (int n = 1; n < argc; n++) {
    pthread_t thread;
    int status;
    pthread_create(&thread, NULL, use, argv[n]);
    pthread_join(thread, NULL);
    if (fork() == 0) {
      _exit(0);
    }
    if (wait(&status) < 0 || status != 0) {
      return 1;
    }
  }
  return 0;
}
