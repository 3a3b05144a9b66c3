#ifndef FAKE_FLASH_H
#define FAKE_FLASH_H

#include "world.h"

typedef struct {
  /* Stores and erases. */
  unsigned writes;
  bool is_broken;
  /* How long a store or an erase takes. */
  uint64_t write_us;

  /* The device dies at the write of this number, counted from one. */
  unsigned fatal_write;
  bool fatal_write_lands;
  sublet_reset fatal_reset;
} fake_flash;

extern fake_flash flash;

/* Counts a write, and says whether it takes effect. */
bool flash_begin_write(void);

/* The stored text, or NULL. */
const char *flash_value(const char *key);
unsigned flash_snapshot_count(void);
void flash_close(void);

#endif
