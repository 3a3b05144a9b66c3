/* What a port tells the core when it starts. All of it must outlive the device. */
#ifndef SUBLET_BOOT_H
#define SUBLET_BOOT_H

#include "sublet/hardware.h"
#include "sublet/port.h"
#include "sublet/program.h"

struct sublet_service;

typedef enum {
  SUBLET_RESET_POWER_ON,
  SUBLET_RESET_BROWN_OUT,
  SUBLET_RESET_DEEP_SLEEP,
  SUBLET_RESET_RESTART,
  SUBLET_RESET_PANIC,
  SUBLET_RESET_WATCHDOG,
  SUBLET_RESET_OTHER,
} sublet_reset;

typedef struct {
  /* "esp32s3", "esp32c3", "esp32c6" or "linux". */
  const char *chip;
  /* Up to 31 printable ASCII characters. */
  const char *version;
  /* 64 hex digits that differ between any two builds. ESP-IDF's is the hash of the ELF file. */
  const char *digest;
  const sublet_program *programs;
  size_t program_count;

  /* An update must be for the same project, with this security version or a higher one. */
  const char *project;
  uint32_t security_version;
  /* It must be signed by one of these. With none, the image takes no update. */
  const sublet_public_key *release_keys;
  size_t release_key_count;
  uint32_t slot_bytes;
  /* It came by an update, and has yet to be confirmed. */
  bool is_on_trial;
} sublet_image;

typedef struct {
  sublet_reset reset;
  /* How long the deep sleep before this boot really lasted. */
  uint64_t slept_us;
  /* The name in its certificate. With NULL, the device signs nothing. */
  const char *device_id;
  sublet_image image;
  /* It ends with NULL. Usually sublet_image_services. */
  const struct sublet_service *const *services;
  sublet_hardware hardware;
  /* What all tasks together may reserve, so that they cannot starve the network of heap. */
  uint32_t task_memory_bytes;
  /* The same for their mail, files, outboxes and sensor queues. Zero sets no common limit. */
  uint32_t service_memory_bytes;
  /* The most usage that a power cut can lose. Shorter wears the flash faster. */
  uint32_t snapshot_interval_ms;
  /* How long a new certificate, network or broker has to reach the server. */
  uint32_t trial_ms;
  /* The same, for a new image. */
  uint32_t image_trial_ms;
} sublet_boot;

enum {
  SUBLET_USUAL_SNAPSHOT_INTERVAL_MS = 5 * 60 * 1000,
  SUBLET_USUAL_TRIAL_MS = 2 * 60 * 1000,
  SUBLET_USUAL_IMAGE_TRIAL_MS = 10 * 60 * 1000,
};

#endif
