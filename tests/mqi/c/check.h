// What the C programs of this suite share. They find QM1 through their environment.
#ifndef CHECK_H
#define CHECK_H

#include <cmqc.h>
#include <cmqxc.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

extern _Thread_local MQLONG cc, rc;
#define CODES &cc, &rc

#define CHECK(condition) check_that(condition, #condition, __FILE__, __LINE__)
// Makes an MQI call, which must give the reason.
#define GIVES(reason, call) (call, check_reason(reason, #call, __FILE__, __LINE__))
#define OK(call) GIVES(MQRC_NONE, call)

void check_that(bool, const char *text, const char *file, int line);
void check_reason(MQLONG, const char *text, const char *file, int line);

// The queue that the test has given this program to itself, from QUEUE.
const char *own_queue(void);
MQHCONN connect_with(MQLONG options);
MQHOBJ open_queue(MQHCONN, const char *name, MQLONG options);
// Opens the program's own queue for everything.
MQHOBJ open_own(MQHCONN);
// These leave their outcome in cc and rc. Messages are persistent.
void put_text(MQHCONN, MQHOBJ, const char *text, MQLONG options);
const char *get_text(MQHCONN, MQHOBJ, MQLONG options);
MQLONG depth(MQHCONN, MQHOBJ);
MQCHARV string(const char *text);

// Polls until the condition holds. The test that runs the program limits the time.
#define AWAIT(condition) \
  while (!(condition)) usleep(1000)

// Registers a function that the program "cases" runs when it is given its name.
#define CASE(name)                                                                   \
  static void name(void);                                                            \
  __attribute__((constructor)) static void add_##name(void) { add_case(#name, name); } \
  static void name(void)
void add_case(const char *name, void (*run)(void));

#endif
