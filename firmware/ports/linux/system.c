#include <errno.h>
#include <string.h>
#include <sys/random.h>

#include "power.h"
#include "sublet/port.h"

void sublet_port_random(void *bytes, size_t size) {
  size_t filled = 0;
  while (filled < size) {
    ssize_t count = getrandom((uint8_t *)bytes + filled, size - filled, 0);
    if (count < 0 && errno != EINTR) power_fail("There is no randomness: %s.", strerror(errno));
    if (count > 0) filled += (size_t)count;
  }
}

/* A process has no radio, and no fixed heap. */
sublet_health sublet_port_health(void) {
  return (sublet_health){0};
}
