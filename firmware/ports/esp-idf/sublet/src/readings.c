#include <sys/time.h>

#include "esp_system.h"
#include "sublet/port.h"
#include "wifi.h"

/* The start of 2025. After power-on the clock counts from 1970, until SNTP answers. */
#define EARLIEST_UNIX_S 1735689600

uint64_t sublet_port_unix_ms(void) {
  struct timeval now;
  if (gettimeofday(&now, NULL) != 0 || now.tv_sec < EARLIEST_UNIX_S) return 0;
  return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_usec / 1000;
}

sublet_health sublet_port_health(void) {
  return (sublet_health){
      .signal_dbm = sublet_wifi_signal_dbm(),
      .free_heap_bytes = esp_get_free_heap_size(),
      .lowest_free_heap_bytes = esp_get_minimum_free_heap_size(),
  };
}
