/* The sandboxed side of compare.c, which gives orders as the time and takes answers as a sleep. */
#include "kernels.h"
#include "sublet.h"

void run(void) {
  uint64_t order = (uint64_t)sublet_time_ms();
  sublet_sleep_ms(run_kernel((uint32_t)(order >> 32), (uint32_t)order));
}
