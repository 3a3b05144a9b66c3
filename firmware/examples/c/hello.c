#include "sublet.h"

void run(void) {
  sublet_log_number("Hello. Milliseconds since power-on:", sublet_uptime_us() / 1000);
  /* Without this, `run` is called again at once, and all of that time is billed. */
  sublet_sleep_ms(1000);
}
