#include "basics.h"
#include <string.h>

static const char HEX_DIGITS[] = "0123456789abcdef";

uint64_t sublet_now_us(const sublet_device *device) {
  return device->clock_base_us + sublet_port_clock_us();
}

uint64_t sublet_doubled(uint64_t first, uint32_t times, uint64_t most) {
  uint64_t value = first;
  for (uint32_t done = 0; done < times && value < most; done++) {
    value *= 2;
  }
  return sublet_min(value, most);
}

void sublet_copy_text(char *to, size_t size, const char *from) {
  const size_t length = (size_t)sublet_min(strlen(from), size - 1);
  memcpy(to, from, length);
  to[length] = '\0';
}

bool sublet_read_hex(const char *hex, uint8_t *bytes, size_t size) {
  if (hex == NULL || strlen(hex) != 2 * size || strspn(hex, HEX_DIGITS) != 2 * size) return false;
  for (size_t index = 0; index < size; index++) {
    const ptrdiff_t high = strchr(HEX_DIGITS, hex[2 * index]) - HEX_DIGITS;
    const ptrdiff_t low = strchr(HEX_DIGITS, hex[2 * index + 1]) - HEX_DIGITS;
    bytes[index] = (uint8_t)(high * 16 + low);
  }
  return true;
}

void sublet_random_id(char id[SUBLET_EPOCH_SIZE]) {
  uint8_t bytes[SUBLET_EPOCH_SIZE - 1];
  sublet_port_random(bytes, sizeof bytes);
  for (size_t index = 0; index < sizeof bytes; index++) {
    id[index] = HEX_DIGITS[bytes[index] % 16];
  }
  id[sizeof bytes] = '\0';
}
