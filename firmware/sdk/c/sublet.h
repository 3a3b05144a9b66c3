/*
 * All that a tenant's C program needs. There is no C library. docs/sdk.md is the manual.
 * It may be included from several files of one program.
 */
#ifndef SUBLET_H
#define SUBLET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SUBLET_HOST_CALL(name) __attribute__((import_module("sublet"), import_name(name)))

enum {
  SUBLET_MAX_LOG_BYTES = 120,
  SUBLET_MAX_RANDOM_BYTES = 256,
  SUBLET_MAX_KEPT_BYTES = 32,
};

/* What a service's call answers when it fails. */
enum {
  /* The task lacks the right. */
  SUBLET_DENIED = -1,
  SUBLET_NOT_FOUND = -2,
  /* Nothing came in time. */
  SUBLET_NOTHING = -3,
  /* A queue, table or quota has no room. */
  SUBLET_FULL = -4,
  /* The data is over a limit, or your buffer is too small for it. */
  SUBLET_TOO_LARGE = -5,
  SUBLET_INVALID = -6,
  /* The device's image lacks the service, or the hardware failed. */
  SUBLET_UNAVAILABLE = -7,
};

/* As a timeout. Zero does not wait at all. */
#define SUBLET_FOR_EVER UINT32_MAX

/* You write this. The device calls it for a turn, and again whenever it has returned. */
__attribute__((export_name("run"))) void run(void);

/* Ends the turn. In a deadline tier, waits for the next period. */
SUBLET_HOST_CALL("yield") void sublet_yield(void);

/* Ends the turn for at least this long. Waiting is not billed. */
SUBLET_HOST_CALL("sleep_ms") void sublet_sleep_ms(uint32_t duration_ms);

/* Unix time. Zero until the device has set its clock. */
SUBLET_HOST_CALL("time_ms") int64_t sublet_time_ms(void);

/* Never falls, and goes on through deep sleep. */
SUBLET_HOST_CALL("uptime_us") int64_t sublet_uptime_us(void);

/* Traps if `size` is over SUBLET_MAX_RANDOM_BYTES. */
SUBLET_HOST_CALL("random") void sublet_random(void *bytes, size_t size);

/* One line, cut to SUBLET_MAX_LOG_BYTES. */
SUBLET_HOST_CALL("log") void sublet_log_bytes(const char *text, size_t size);

/*
 * Declares up to SUBLET_MAX_KEPT_BYTES of static data that survive deep sleep.
 * True if it has just restored them, which only the first call after a wake does.
 */
SUBLET_HOST_CALL("keep") int sublet_keep(void *bytes, size_t size);

/* The compiler calls some of these by itself. Those that nothing calls are left out. */

__attribute__((weak)) void *memcpy(void *restrict to, const void *restrict from, size_t size) {
  return __builtin_memcpy(to, from, size);
}

__attribute__((weak)) void *memmove(void *to, const void *from, size_t size) {
  return __builtin_memmove(to, from, size);
}

__attribute__((weak)) void *memset(void *bytes, int value, size_t size) {
  return __builtin_memset(bytes, value, size);
}

#ifndef __wasm_bulk_memory__
#error "Compile with --target=wasm32 -mbulk-memory, or the three functions above call themselves."
#endif

__attribute__((weak)) int memcmp(const void *left, const void *right, size_t size) {
  const unsigned char *left_bytes = left;
  const unsigned char *right_bytes = right;
  for (size_t i = 0; i < size; i++) {
    if (left_bytes[i] != right_bytes[i]) return left_bytes[i] - right_bytes[i];
  }
  return 0;
}

__attribute__((weak)) size_t strlen(const char *text) {
  size_t size = 0;
  while (text[size] != '\0')
    size++;
  return size;
}

/* The optimiser needs it to replace a loop of 64-bit sums with a formula. */
__attribute__((weak)) __uint128_t __multi3(__uint128_t left, __uint128_t right) {
  __uint128_t product = 0;
  for (; right != 0; right >>= 1, left <<= 1) {
    if (right & 1) product += left;
  }
  return product;
}

static inline void sublet_log(const char *text) {
  sublet_log_bytes(text, strlen(text));
}

/* Logs the label, a space and the number. A long label is cut, never the number. */
static inline void sublet_log_number(const char *label, int64_t number) {
  char line[SUBLET_MAX_LOG_BYTES];
  char *const end = line + sizeof line;
  char *start = end;

  uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
  do {
    *--start = (char)('0' + rest % 10);
    rest /= 10;
  } while (rest > 0);
  if (number < 0) *--start = '-';
  *--start = ' ';

  size_t label_size = strlen(label);
  if (label_size > (size_t)(start - line)) label_size = (size_t)(start - line);
  start -= label_size;
  memcpy(start, label, label_size);
  sublet_log_bytes(start, (size_t)(end - start));
}

#include "sublet/device_calls.h"
#include "sublet/files.h"
#include "sublet/mailboxes.h"
#include "sublet/messages.h"
#include "sublet/partitions.h"
#include "sublet/secrets.h"
#include "sublet/sensors.h"
#include "sublet/trusted.h"

#endif
