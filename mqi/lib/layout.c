#include "layout.h"

#include <layouts.h>
#include <string.h>

#define LAYOUT(name) \
  const struct layout name = {MQ##name##_STRUC_ID, 4, sizeof(MQ##name), MQRC_##name##_ERROR, {MQ##name##_LENGTHS}}

LAYOUT(BMHO);
LAYOUT(BNO);
LAYOUT(BO);
LAYOUT(CBD);
LAYOUT(CMHO);
LAYOUT(CNO);
LAYOUT(CSP);
LAYOUT(CTLO);
LAYOUT(DMHO);
LAYOUT(DMPO);
LAYOUT(GMO);
LAYOUT(IMPO);
LAYOUT(MD);
LAYOUT(MHBO);
LAYOUT(OD);
LAYOUT(PD);
LAYOUT(PMO);
LAYOUT(SCO);
LAYOUT(SD);
LAYOUT(SMPO);
LAYOUT(SRO);
LAYOUT(STS);
const struct layout CD = {NULL, offsetof(MQCD, Version), sizeof(MQCD), MQRC_CD_ERROR, {MQCD_LENGTHS}};

size_t layout_length(const struct layout *layout, const void *structure, bool big_endian) {
  if (structure == NULL || (layout->id != NULL && memcmp(structure, layout->id, sizeof(MQCHAR4)) != 0)) {
    return 0;
  }
  uint32_t version;
  memcpy(&version, (const char *)structure + layout->version_offset, sizeof version);
  if (big_endian) {
    version = __builtin_bswap32(version);
  }
  return version - 1 < sizeof layout->lengths / sizeof *layout->lengths ? layout->lengths[version - 1] : 0;
}

char *referent(const void *structure, void *pointer, MQLONG offset) {
  if (pointer != NULL || offset == 0) {
    return pointer;
  }
  return (char *)structure + offset;
}
