#include "basics.h"
#include <string.h>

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

void sublet_random_id(char id[SUBLET_EPOCH_SIZE]) {
  uint8_t bytes[SUBLET_EPOCH_SIZE - 1];
  sublet_port_random(bytes, sizeof bytes);
  for (size_t index = 0; index < sizeof bytes; index++) {
    id[index] = "0123456789abcdef"[bytes[index] % 16];
  }
  id[sizeof bytes] = '\0';
}
