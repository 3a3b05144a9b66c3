/* Only the slot is fake: the hashing is the Linux port's. */
#include "image.h"
#include "../../../ports/linux/image_hash.c" // NOLINT(bugprone-suspicious-include)

fake_image running_image;

FILE *slots_open_running(void) {
  running_image.openings++;
  if (running_image.is_unreadable) return NULL;
  return fmemopen(running_image.bytes, sizeof running_image.bytes, "rb");
}
