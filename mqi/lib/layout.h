// What the library knows of each structure that a verb takes.
#ifndef LAYOUT_H
#define LAYOUT_H

#include "connection.h"

#include <cmqxc.h>

struct layout {
  // Null for the MQCD, which has none.
  const char *id;
  size_t version_offset, size;
  // The reason code for a bad one.
  MQLONG error;
  // By version from 1, and ended by zero.
  uint16_t lengths[16];
};

extern const struct layout BMHO, BNO, BO, CBD, CD, CMHO, CNO, CSP, CTLO, DMHO, DMPO, GMO, IMPO, MD, MHBO, OD, PD, PMO,
    SCO, SD, SMPO, SRO, STS;

// Returns how much of a structure its version covers, or zero if its id or version is wrong. It reads nothing else.
size_t layout_length(const struct layout *, const void *structure, bool big_endian);

// Returns what a structure refers to by a pointer or else by an offset from its start, or null if by neither.
char *referent(const void *structure, void *pointer, MQLONG offset);

#endif
