/* Times the dispatcher from inside. Of many short batches, the best is one that nothing disturbed.
 */
#include "sublet.h"

enum { BATCHES = 500, BATCH_SIZE = 1000, NS_PER_US = 1000, DAY_MS = 24 * 60 * 60 * 1000 };

static void ask_time(void) {
  sublet_uptime_us();
}

static int64_t best_ns(void (*operation)(void)) {
  int64_t best_us = INT64_MAX;
  for (int batch = 0; batch < BATCHES; batch++) {
    int64_t began_us = sublet_uptime_us();
    for (int i = 0; i < BATCH_SIZE; i++) {
      operation();
    }
    int64_t taken_us = sublet_uptime_us() - began_us;
    if (taken_us < best_us) best_us = taken_us;
  }
  return best_us * NS_PER_US / BATCH_SIZE;
}

void run(void) {
  sublet_log_number("hostCallNs", best_ns(ask_time));
  sublet_log_number("switchNs", best_ns(sublet_yield));
  sublet_sleep_ms(DAY_MS);
}
