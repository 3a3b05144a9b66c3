/* Small things that the whole core uses. */
#ifndef SUBLET_BASICS_H
#define SUBLET_BASICS_H

#include "sublet/device.h"
#include <stdlib.h>
#include <string.h>

#define SUBLET_US_PER_MS UINT64_C(1000)
#define SUBLET_SECOND_US UINT64_C(1000000)
#define SUBLET_MINUTE_US (60 * SUBLET_SECOND_US)
#define SUBLET_HOUR_US (60 * SUBLET_MINUTE_US)

static inline uint64_t sublet_min(uint64_t a, uint64_t b) {
  return a < b ? a : b;
}

static inline uint64_t sublet_max(uint64_t a, uint64_t b) {
  return a > b ? a : b;
}

/* By how much `a` exceeds `b`, or zero. */
static inline uint64_t sublet_excess(uint64_t a, uint64_t b) {
  return a > b ? a - b : 0;
}

static inline bool sublet_has_lost_power(const sublet_boot *boot) {
  return boot->reset == SUBLET_RESET_POWER_ON || boot->reset == SUBLET_RESET_BROWN_OUT;
}

uint64_t sublet_now_us(const sublet_device *device);

/* `first`, doubled `times` times, up to `most`. */
uint64_t sublet_doubled(uint64_t first, uint32_t times, uint64_t most);

/* Cuts what does not fit, and always terminates. */
void sublet_copy_text(char *to, size_t size, const char *from);

/* False unless `hex` is exactly `size` bytes in lower-case digits. It may be NULL. */
bool sublet_read_hex(const char *hex, uint8_t *bytes, size_t size);

static inline void sublet_wipe(void *bytes, size_t size) {
  // A plain memset before free is dead code, which the compiler may drop.
  static void *(*const volatile fill)(void *, int, size_t) = memset;
  fill(bytes, 0, size);
}

static inline void sublet_wipe_and_free(void *bytes, size_t size) {
  if (bytes != NULL) sublet_wipe(bytes, size);
  free(bytes);
}

/* Sixteen random hex digits. */
void sublet_random_id(char id[SUBLET_EPOCH_SIZE]);

#endif
