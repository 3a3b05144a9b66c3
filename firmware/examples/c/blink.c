/* Blinks an output pin, through a call that the device's manufacturer has added. */
// sublet:needs call:set_pin
#include "sublet.h"

static bool is_high;

void run(void) {
  is_high = !is_high;
  const int32_t result = sublet_device_call("set_pin", is_high);
  if (result < 0) sublet_log_number("The pin was not set:", result);
  sublet_sleep_ms(500);
}
