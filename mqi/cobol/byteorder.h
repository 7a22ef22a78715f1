// A COBOL program passes everything by reference, and its BINARY items are big-endian. For the length of a call, its
// structures and arrays are turned to the processor's order where they lie, so that offsets within them still hold.
#ifndef BYTEORDER_H
#define BYTEORDER_H

#include "../lib/layout.h"

struct place {
  uint16_t offset, size;
};

// The memory that has been turned for one call.
struct turned {
  unsigned count;
  struct {
    char *start;
    size_t length;
    // Null for an array of numbers, each of the given size.
    const struct place *places;
    size_t size;
  } items[8];
};

// Turns a structure and returns its length. One with a wrong id or version is left for the verb to refuse.
size_t turn_structure(struct turned *, const struct layout *, const struct place *, void *);
void turn_places(struct turned *, const struct place *, void *, size_t length);
void turn_array(struct turned *, void *, MQLONG count, size_t size);
void turn_back(struct turned *);

// These read an argument that is passed by value in C. A missing one is -1, which every verb refuses.
MQLONG long_at(const void *);
MQHMSG hmsg_at(const void *);
void reverse(void *, size_t);

#endif
