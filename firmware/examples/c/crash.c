/* Divides by zero in its fourth turn. The device stops and bans this task, and no other. */
#include "sublet.h"

static int32_t sensors_left = 3;

void run(void) {
  sublet_log_number("Share of each sensor:", 600 / sensors_left);
  sensors_left--;
  sublet_sleep_ms(100);
}
