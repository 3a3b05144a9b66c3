#include "seal.h"
#include <stddef.h>

enum { MAGIC = 0x5B, LAYOUT_VERSION = 1 };

static const uint32_t LAYOUT = MAGIC << 24 | LAYOUT_VERSION << 16 | sizeof(sublet_retained);

/* CRC-32 four bits at a time: 64 bytes of table, for a quarter of the work. */
static uint32_t crc_of(const sublet_retained *retained) {
  static const uint32_t BY_NIBBLE[16] = {
      0x00000000, 0x1DB71064, 0x3B6E20C8, 0x26D930AC, 0x76DC4190, 0x6B6B51F4,
      0x4DB26158, 0x5005713C, 0xEDB88320, 0xF00F9344, 0xD6D6A3E8, 0xCB61B38C,
      0x9B64C2B0, 0x86D3D2D4, 0xA00AE278, 0xBDBDF21C,
  };
  const uint8_t *bytes = (const uint8_t *)retained;
  uint32_t crc = UINT32_MAX;
  for (size_t index = 0; index < offsetof(sublet_retained, crc); index++) {
    crc ^= bytes[index];
    crc = (crc >> 4) ^ BY_NIBBLE[crc & 0xF];
    crc = (crc >> 4) ^ BY_NIBBLE[crc & 0xF];
  }
  return ~crc;
}

void sublet_seal(sublet_retained *retained) {
  retained->layout = LAYOUT;
  retained->crc = crc_of(retained);
}

bool sublet_is_sealed(const sublet_retained *retained) {
  return retained->layout == LAYOUT && retained->crc == crc_of(retained);
}
