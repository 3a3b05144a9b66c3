#include "desired.h"
#include "basics.h"

enum {
  MAX_ENTRIES = 64,
  MAX_WEIGHT = 1000,
  MAX_PERIOD_MS = 60000,
  MAX_ROUNDS = 1000,
  MIN_REPORT_INTERVAL_MS = 1000,
  DAY_MS = 24 * 60 * 60 * 1000,
};

typedef struct {
  uint32_t least;
  uint32_t usual;
  uint32_t most;
} range;

static const range ANY = {0, 0, UINT32_MAX};
static const range SLICE_MS = {1, SUBLET_MAX_SLICE_MS, SUBLET_MAX_SLICE_MS};

static uint32_t read_within(const cJSON *object, const char *name, range limits) {
  const uint64_t value = sublet_json_get_whole(object, name, limits.usual);
  return (uint32_t)sublet_min(sublet_max(value, limits.least), limits.most);
}

static uint32_t read_ms_as_us(const cJSON *object, const char *name, range limits_ms) {
  return (uint32_t)(read_within(object, name, limits_ms) * SUBLET_US_PER_MS);
}

const cJSON *sublet_desired_find(const cJSON *entries, const char *name, const char *id) {
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, entries) {
    if (sublet_json_is(entry, name, id)) return entry;
  }
  return NULL;
}

static bool are_sound(const cJSON *tasks) {
  if (!cJSON_IsArray(tasks) || cJSON_GetArraySize(tasks) > MAX_ENTRIES) return false;

  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, tasks) {
    const char *task = sublet_json_get_id(entry, "task");
    if (task == NULL || sublet_json_get_id(entry, "tier") == NULL) return false;
    if (sublet_desired_find(tasks, "task", task) != entry) return false;
  }
  return true;
}

bool sublet_desired_read(const cJSON *message, sublet_desired *desired) {
  const uint64_t version = sublet_json_get_whole(message, "version", UINT64_MAX);
  const cJSON *tasks = sublet_json_get(message, "tasks");
  if (version > UINT32_MAX || !are_sound(tasks)) return false;

  const cJSON *scheduler = sublet_json_get(message, "scheduler");
  const uint32_t sleep_ms = read_within(message, "sleepMs", (range){0, 0, DAY_MS});
  const uint32_t rounds = read_within(scheduler, "roundsPerWake", (range){1, 1, MAX_ROUNDS});
  const range interval_ms = {MIN_REPORT_INTERVAL_MS, SUBLET_USUAL_REPORT_INTERVAL_MS, DAY_MS};
  *desired = (sublet_desired){
      .version = (uint32_t)version,
      .policy.is_round_robin = sublet_json_is(scheduler, "policy", "round_robin"),
      .policy.round_robin_slice_us = read_ms_as_us(scheduler, "sliceMs", SLICE_MS),
      .policy.rounds_per_wake = sleep_ms > 0 ? rounds : 0,
      .sleep_ms = sleep_ms,
      .report_interval_ms = read_within(message, "reportIntervalMs", interval_ms),
      .restart_in = read_within(message, "restartIn", ANY),
      .message = message,
      .tasks = tasks,
      .tiers = sublet_json_get(message, "tiers"),
      .connection = sublet_json_get(message, "connection"),
      .update = sublet_json_get(message, "update"),
  };
  return true;
}

static sublet_tier read_tier(const cJSON *entry) {
  sublet_tier tier = {
      .kind = sublet_json_is(entry, "kind", "spot") ? SUBLET_TIER_SPOT : SUBLET_TIER_SHARED,
      .weight = read_within(entry, "weight", (range){1, 1, MAX_WEIGHT}),
      .slice_us = read_ms_as_us(entry, "sliceMs", SLICE_MS),
      .budget_us = read_ms_as_us(entry, "budgetMs", (range){0, 0, SUBLET_MAX_SLICE_MS}),
      .period_us = read_ms_as_us(entry, "periodMs", (range){0, 0, MAX_PERIOD_MS}),
  };
  const bool has_budget = tier.budget_us > 0 && tier.budget_us <= tier.period_us;
  if (has_budget && sublet_json_is(entry, "kind", "deadline")) tier.kind = SUBLET_TIER_DEADLINE;
  return tier;
}

static sublet_ordered_ban read_ban(const cJSON *entry) {
  if (!cJSON_IsTrue(sublet_json_get(entry, "banned"))) return (sublet_ordered_ban){0};
  const bool is_for_budget = sublet_json_is(entry, "banCause", "budget");
  return (sublet_ordered_ban){
      .by = is_for_budget ? SUBLET_BANNED_BY_BUDGET : SUBLET_BANNED_BY_OPERATOR,
      .until_unix_ms = sublet_json_get_whole(entry, "bannedUntil", 0),
  };
}

sublet_desired_task sublet_desired_read_task(const sublet_desired *desired, const cJSON *entry) {
  const char *tier_name = sublet_json_get_id(entry, "tier");
  return (sublet_desired_task){
      .task = sublet_json_get_id(entry, "task"),
      .tier_name = tier_name,
      .tier = read_tier(sublet_desired_find(desired->tiers, "tier", tier_name)),
      .ban = read_ban(entry),
      .ban_cleared_in = read_within(entry, "banClearedIn", ANY),
      .stack_bytes = read_within(entry, "stackBytes", ANY),
      .memory_bytes = read_within(entry, "memoryBytes", ANY),
      .programs = sublet_json_get(entry, "programs"),
      .grants = sublet_json_get(entry, "grants"),
  };
}
