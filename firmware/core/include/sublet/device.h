/* The whole firmware, as a port sees it: start it once, then step it for ever. */
#ifndef SUBLET_DEVICE_H
#define SUBLET_DEVICE_H

#include "sublet/boot.h"
#include "sublet/task.h"

struct cJSON;

typedef enum { SUBLET_OFFLINE, SUBLET_CONNECTING, SUBLET_ONLINE } sublet_link_state;

typedef struct {
  sublet_link_state state;
  char connection_id[SUBLET_EPOCH_SIZE];
  /* Offline, when to try again. Connecting, when to give up. */
  uint64_t timer_us;
} sublet_link;

/* The revisions of the connection settings, and a new one on trial. */
typedef struct {
  uint32_t revision;
  uint32_t failed_revision;
  struct cJSON *candidate;
  uint64_t trial_ends_us;
} sublet_connection;

typedef struct {
  uint64_t last_report_us;
  uint64_t last_answer_us;
  uint32_t unanswered_count;
  uint64_t first_unanswered_us;

  /* The ended epoch's snapshot that was sent last. */
  char final_epoch[SUBLET_EPOCH_SIZE];
  uint64_t final_seq;
  uint32_t final_slot;
  uint32_t final_unanswered_count;
  uint64_t final_due_us;
} sublet_uplink;

typedef enum {
  SUBLET_UPDATE_NONE,
  SUBLET_UPDATE_DOWNLOADING,
  /* The spare slot is active, or was until it fell back. */
  SUBLET_UPDATE_INSTALLING,
  SUBLET_UPDATE_FAILED,
} sublet_update_stage;

enum { SUBLET_REASON_SIZE = 24 };

/* The latest attempt at an update. */
typedef struct {
  sublet_update_stage stage;
  uint32_t attempt;
  char sha256[SUBLET_DIGEST_SIZE];
  char digest[SUBLET_DIGEST_SIZE];
  uint32_t size;
  uint32_t received_bytes;
  uint32_t interruptions;
  char reason[SUBLET_REASON_SIZE];

  /* The rest is not stored. */
  bool is_offered;
  bool is_on_trial;
  uint32_t unanswered_count;
  uint64_t fetch_due_us;
} sublet_update;

typedef struct {
  uint64_t began_us;
  /* The rounds are over. What is left is to report, if that is due, and to sleep. */
  bool is_ending;
  bool reports;
  bool wants_restart;
  /* When to stop waiting for the server. */
  uint64_t patience_ends_us;
} sublet_wake;

typedef struct {
  const struct sublet_service *service;
  void *state;
} sublet_running_service;

/* Its fields are the core's own. */
typedef struct sublet_device {
  const sublet_boot *boot;
  sublet_retained *retained;
  /* Device time when the port's clock read zero. */
  uint64_t clock_base_us;
  uint64_t chores_due_us;

  bool has_desired;
  uint32_t desired_version;
  uint32_t sleep_ms;
  uint32_t report_interval_ms;

  sublet_scheduler scheduler;
  sublet_link link;
  sublet_connection connection;
  sublet_uplink uplink;
  sublet_update update;
  sublet_wake wake;
  sublet_allowance allowance;
  /* It ends with an empty one. */
  sublet_running_service services[SUBLET_MAX_SERVICES + 1];
} sublet_device;

/* `retained` is memory that no reset clears. It may hold anything. */
void sublet_device_start(sublet_device *device, sublet_retained *retained, const sublet_boot *boot);

/* Hears the server, and runs a task or idles, for at most a slice. It may sleep or restart. */
void sublet_device_step(sublet_device *device);

/* Saves usage and bans to flash, so that a power cut now loses nothing. */
void sublet_device_save(sublet_device *device);

/* Frees all that it holds. A reset does that too, so only tests need this. */
void sublet_device_close(sublet_device *device);

#endif
