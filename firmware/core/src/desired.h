/* Reads desired state. Absent settings get defaults, and those out of range the nearest limit. */
#ifndef SUBLET_DESIRED_H
#define SUBLET_DESIRED_H

#include "json_reader.h"
#include "sublet/task.h"

/* Its pointers are into the parsed message. */
typedef struct {
  uint32_t version;
  sublet_policy policy;
  uint32_t sleep_ms;
  uint32_t report_interval_ms;
  uint32_t restart_in;
  const cJSON *message;
  const cJSON *tasks;
  const cJSON *tiers;
  const cJSON *connection;
  const cJSON *update;
} sublet_desired;

typedef struct {
  const char *task;
  const char *tier_name;
  sublet_tier tier;
  sublet_ordered_ban ban;
  uint32_t ban_cleared_in;
  uint32_t stack_bytes;
  uint32_t memory_bytes;
  const cJSON *programs;
  const cJSON *grants;
} sublet_desired_task;

enum { SUBLET_USUAL_REPORT_INTERVAL_MS = 60000 };

/* False unless it has a version, and every task has an id of its own and a tier. */
bool sublet_desired_read(const cJSON *message, sublet_desired *desired);

/* `entry` is one of `desired->tasks`. */
sublet_desired_task sublet_desired_read_task(const sublet_desired *desired, const cJSON *entry);

/* The first of `entries` whose field `name` is `id`, or NULL. */
const cJSON *sublet_desired_find(const cJSON *entries, const char *name, const char *id);

#endif
