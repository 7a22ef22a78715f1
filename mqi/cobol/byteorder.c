#include "byteorder.h"

#include <string.h>

void reverse(void *number, size_t size) {
  char *bytes = number;
  for (size_t n = 0; n < size / 2; n++) {
    char low = bytes[n];
    bytes[n] = bytes[size - 1 - n];
    bytes[size - 1 - n] = low;
  }
}

static void flip(char *start, size_t length, const struct place *places, size_t size) {
  if (places == NULL) {
    for (size_t at = 0; at < length; at += size) {
      reverse(start + at, size);
    }
    return;
  }
  for (; places->size > 0 && places->offset < length; places++) {
    reverse(start + places->offset, places->size);
  }
}

// An item that is passed twice is turned once.
static void turn(struct turned *turned, char *start, size_t length, const struct place *places, size_t size) {
  for (unsigned n = 0; n < turned->count; n++) {
    if (turned->items[n].start == start) {
      return;
    }
  }
  if (start != NULL && length > 0) {
    flip(start, length, places, size);
    turned->items[turned->count++] = (__typeof__(*turned->items)){start, length, places, size};
  }
}

void turn_places(struct turned *turned, const struct place *places, void *start, size_t length) {
  turn(turned, start, length, places, 0);
}

size_t turn_structure(struct turned *turned, const struct layout *layout, const struct place *places, void *start) {
  size_t length = layout_length(layout, start, true);
  turn(turned, start, length, places, 0);
  return length;
}

void turn_array(struct turned *turned, void *start, MQLONG count, size_t size) {
  turn(turned, start, count > 0 ? (size_t)count * size : 0, NULL, size);
}

void turn_back(struct turned *turned) {
  for (unsigned n = 0; n < turned->count; n++) {
    flip(turned->items[n].start, turned->items[n].length, turned->items[n].places, turned->items[n].size);
  }
  turned->count = 0;
}

MQLONG long_at(const void *item) {
  uint32_t number = UINT32_MAX;
  if (item != NULL) {
    memcpy(&number, item, sizeof number);
  }
  return (MQLONG)__builtin_bswap32(number);
}

MQHMSG hmsg_at(const void *item) {
  uint64_t number = UINT64_MAX;
  if (item != NULL) {
    memcpy(&number, item, sizeof number);
  }
  return (MQHMSG)__builtin_bswap64(number);
}
