/* CRC-32 of a mebibyte of made-up data, once a second. It yields so that others need not wait. */
#include "sublet.h"

enum { BLOCKS = 16, BLOCK_BYTES = 64 * 1024 };

static uint32_t add_byte(uint32_t crc, uint8_t byte) {
  crc ^= byte;
  for (int bit = 0; bit < 8; bit++)
    crc = (crc >> 1) ^ (crc & 1 ? 0xedb88320 : 0);
  return crc;
}

void run(void) {
  uint32_t crc = 0xffffffff;
  for (int block = 0; block < BLOCKS; block++) {
    for (int i = 0; i < BLOCK_BYTES; i++)
      crc = add_byte(crc, (uint8_t)i);
    /* The next turn goes on from here, with every variable as it was. */
    sublet_yield();
  }
  sublet_log_number("CRC-32:", ~crc);
  sublet_sleep_ms(1000);
}
