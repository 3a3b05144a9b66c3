/* Two image slots and a bootloader with ESP-IDF's rollback, and the server's side of a download. */
#ifndef FAKE_SLOTS_H
#define FAKE_SLOTS_H

#include "world.h"

enum { SLOT_BYTES = 512 * 1024, RELEASE_BYTES = 300 * 1000 };

typedef struct {
  const char *chip;
  const char *project;
  unsigned security_version;
  unsigned size;
  bool has_wrong_key;
} fake_release;

typedef struct {
  /* Of the new image. */
  bool panics_at_boot;
  bool cannot_connect;
  bool is_unbootable;

  bool serves_altered_bytes;
  bool serves_twice;
  bool is_silent;
  unsigned served_bytes;
  unsigned trials;
} fake_slots;

extern fake_slots slots;
extern const fake_release GOOD_RELEASE;

/* The `update` field that offers IMAGE_B, with its comma, for `order`. */
const char *offer(unsigned attempt, fake_release release);

bool runs_confirmed(const char *digest);

/* For the rest of the fake port. */
void slots_open(void);
void slots_choose_image(sublet_image *image);
void slots_serve(const char *request);

#endif
