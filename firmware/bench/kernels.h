/* The work that is timed, compiled once to native code and once to WebAssembly. */
#ifndef SUBLET_BENCH_KERNELS_H
#define SUBLET_BENCH_KERNELS_H

#include <stdint.h>

enum { KERNEL_SUM, KERNEL_CRC, KERNEL_SORT, KERNEL_COUNT };
enum { BLOCK_BYTES = 4000, SORTED_VALUES = 1000 };

static uint32_t next_random(uint32_t *state) {
  *state = *state * 1664525U + 1013904223U;
  return *state >> 8;
}

/* Each term depends on the sum so far, so that no compiler can replace the loop with a formula. */
static uint32_t sum(uint32_t steps) {
  uint32_t total = 0;
  for (uint32_t step = 0; step < steps; step++) {
    total += step ^ (total >> 3);
  }
  return total;
}

static uint32_t crc32(uint32_t bytes) {
  static uint32_t table[256];
  static uint8_t block[BLOCK_BYTES];
  for (uint32_t i = 0; i < 256; i++) {
    table[i] = i;
    for (int bit = 0; bit < 8; bit++) {
      table[i] = (table[i] >> 1) ^ (table[i] & 1 ? 0xEDB88320U : 0);
    }
  }
  uint32_t state = bytes;
  for (uint32_t i = 0; i < BLOCK_BYTES; i++) {
    block[i] = (uint8_t)next_random(&state);
  }

  uint32_t crc = UINT32_MAX;
  for (uint32_t done = 0; done < bytes; done += BLOCK_BYTES) {
    for (uint32_t i = 0; i < BLOCK_BYTES; i++) {
      crc = table[(crc ^ block[i]) & 0xFF] ^ (crc >> 8);
    }
  }
  return ~crc;
}

/* An insertion sort does little but load and store, so bounds checks have nowhere to hide. */
static uint32_t sort(uint32_t rounds) {
  static uint32_t values[SORTED_VALUES];
  uint32_t state = rounds;
  uint32_t medians = 0;
  for (uint32_t round = 0; round < rounds; round++) {
    for (uint32_t count = 0; count < SORTED_VALUES; count++) {
      uint32_t value = next_random(&state);
      uint32_t place = count;
      for (; place > 0 && values[place - 1] > value; place--) {
        values[place] = values[place - 1];
      }
      values[place] = value;
    }
    medians += values[SORTED_VALUES / 2];
  }
  return medians;
}

static uint32_t run_kernel(uint32_t kernel, uint32_t amount) {
  if (kernel == KERNEL_SUM) return sum(amount);
  if (kernel == KERNEL_CRC) return crc32(amount);
  return sort(amount);
}

#endif
