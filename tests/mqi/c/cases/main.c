// With no argument, lists the cases. With one, runs that case.
#include "../check.h"

static struct {
  const char *name;
  void (*run)(void);
} cases[64];
static int count;

void add_case(const char *name, void (*run)(void)) {
  cases[count].name = name;
  cases[count++].run = run;
}

int main(int argc, char **argv) {
  for (int n = 0; n < count; n++) {
    if (argc == 1) {
      puts(cases[n].name);
    } else if (strcmp(argv[1], cases[n].name) == 0) {
      cases[n].run();
      return 0;
    }
  }
  return argc != 1;
}
