/* The running slot, as it reads from flash. */
#ifndef FAKE_IMAGE_H
#define FAKE_IMAGE_H

#include "world.h"

enum { RUNNING_SLOT_BYTES = 100 * 1000 };

typedef struct {
  uint8_t bytes[RUNNING_SLOT_BYTES];
  bool is_unreadable;
  unsigned openings;
} fake_image;

extern fake_image running_image;

#endif
