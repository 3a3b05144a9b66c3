/* Leaves risky work to a child with no rights, and outlives its faults. The child is worker.c. */
#include "sublet.h"

static struct {
  uint8_t workers_own[2048];
  int32_t number;
} block;

static int32_t worker;
static int32_t divisor = 3;

void run(void) {
  if (worker <= 0) worker = sublet_child_start("worker", "", &block, sizeof block);

  block.number = divisor;
  const int32_t result = sublet_child_run(worker, 100000);
  if (result == SUBLET_CHILD_RETURNED) {
    sublet_log_number("Each gets", block.number);
  } else {
    sublet_log_number("The worker failed with", result);
    sublet_child_stop(worker);
    worker = 0;
  }
  divisor = (divisor + 3) % 4;
  sublet_sleep_ms(200);
}
