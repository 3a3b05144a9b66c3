/* libFuzzer's entry: a running device hears the input as desired state, lives with it, and reboots.
 */
#include "fake/server.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  world_open(NULL);
  order(TASK("door-count", "standard", NAPPER), "");
  run_for(1);

  deliver(SUBLET_CHANNEL_DESIRED, (const char *)data, size);
  deliver(SUBLET_CHANNEL_ACK, (const char *)data, size);
  deliver(SUBLET_CHANNEL_CHUNK, (const char *)data, size);
  run_for(20 * MS);
  reset_now(SUBLET_RESET_PANIC);
  run_for(5 * MS);
  return world_close(NULL);
}
