/* Counts wakes. Deep sleep wipes a program's memory, apart from the few bytes that it keeps. */
#include "sublet.h"

static uint32_t wakes;
static bool counted_this_wake;

void run(void) {
  if (counted_this_wake) {
    /* The device has stayed awake, and there is nothing more to do. */
    sublet_sleep_ms(1000);
    return;
  }
  counted_this_wake = true;
  if (!sublet_keep(&wakes, sizeof wakes)) sublet_log("Nothing was kept: starting from zero");
  sublet_log_number("Wake", ++wakes);
}
