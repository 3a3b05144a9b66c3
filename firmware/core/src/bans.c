#include "bans.h"
#include "basics.h"
#include "json_reader.h"
#include "ledger.h"
#include "storage.h"
#include "turn.h"

#define FIRST_BAN_US SUBLET_MINUTE_US
#define LONGEST_BAN_US (24 * SUBLET_HOUR_US)
/* Each of these without a crash halves the next ban. */
#define FORGIVENESS_US SUBLET_HOUR_US

/* The strike that reaches the longest ban. */
enum { MAX_STRIKES = 12 };

static const char FLOOD_CAUSE[] = "call_flood";

const char *sublet_ban_cause(const sublet_ban *ban) {
  return ban->is_for_flood ? FLOOD_CAUSE : "crash";
}

static void forgive(sublet_ban *ban, uint64_t now_us) {
  while (ban->strikes > 0 && now_us >= ban->until_us + FORGIVENESS_US) {
    ban->strikes--;
    ban->until_us += FORGIVENESS_US;
  }
}

void sublet_ban_for_crash(sublet_device *device, sublet_account *account, sublet_event_kind kind,
                          unsigned detail) {
  const uint64_t now_us = sublet_now_us(device);
  const uint64_t unix_ms = sublet_port_unix_ms();
  sublet_ban *ban = &account->ban;
  forgive(ban, now_us);

  const uint64_t length_us = sublet_doubled(FIRST_BAN_US, ban->strikes, LONGEST_BAN_US);
  ban->strikes = (uint8_t)sublet_min(ban->strikes + 1U, MAX_STRIKES);
  ban->until_us = now_us + length_us;
  ban->until_unix_ms = unix_ms > 0 ? unix_ms + length_us / SUBLET_US_PER_MS : 0;
  ban->is_for_flood = kind == SUBLET_EVENT_TRAP && detail == SUBLET_TRAP_CALL_FLOOD;
  // They may be what made it crash.
  account->kept = (sublet_kept){0};

  sublet_event_add(device, kind, account, detail);
  sublet_owe_report(device);
  sublet_bans_save(device);
}

/* A time of day as device time. It is never, while either it or the present time is unknown. */
static uint64_t device_time_of(uint64_t until_unix_ms, uint64_t now_us) {
  const uint64_t unix_ms = until_unix_ms > 0 ? sublet_port_unix_ms() : 0;
  if (unix_ms == 0) return SUBLET_NEVER;
  return now_us + sublet_excess(until_unix_ms, unix_ms) * SUBLET_US_PER_MS;
}

static uint64_t banned_until_us(sublet_task *task, uint64_t now_us) {
  sublet_ban *own = &task->account->ban;
  if (own->until_us > now_us) {
    own->until_us = sublet_min(own->until_us, device_time_of(own->until_unix_ms, now_us));
  }

  const sublet_ordered_ban *ordered = &task->ordered_ban;
  const bool is_ordered = ordered->by != SUBLET_NOT_BANNED;
  const uint64_t ordered_us = is_ordered ? device_time_of(ordered->until_unix_ms, now_us) : 0;
  const uint64_t until_us = sublet_max(own->until_us, ordered_us);
  return until_us > now_us ? until_us : 0;
}

void sublet_bans_review(sublet_device *device) {
  const uint64_t now_us = sublet_now_us(device);
  bool has_any_ended = false;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &device->scheduler.tasks[index];
    if (task->state == SUBLET_TASK_FREE) continue;

    const bool was_banned = task->banned_until_us > 0;
    task->banned_until_us = banned_until_us(task, now_us);
    const bool is_banned = task->banned_until_us > 0;
    if (is_banned && !was_banned) sublet_task_stop(device, task);
    if (was_banned && !is_banned) has_any_ended = true;
  }

  if (has_any_ended) {
    sublet_bans_age(device);
    sublet_owe_report(device);
  }
}

void sublet_bans_age(sublet_device *device) {
  const uint64_t now_us = sublet_now_us(device);
  bool had_strikes = false;
  for (size_t index = 0; index < SUBLET_MAX_ACCOUNTS; index++) {
    sublet_ban *ban = &device->retained->accounts[index].ban;
    if (ban->strikes > 0) had_strikes = true;
    forgive(ban, now_us);
  }
  if (had_strikes) sublet_bans_save(device);
}

void sublet_bans_save(sublet_device *device) {
  const uint64_t now_us = sublet_now_us(device);
  sublet_json json = {0};
  sublet_json_open(&json, NULL, '{');
  sublet_json_open(&json, "bans", '[');
  for (size_t index = 0; index < SUBLET_MAX_ACCOUNTS; index++) {
    const sublet_account *account = &device->retained->accounts[index];
    const sublet_ban *ban = &account->ban;
    if (ban->strikes == 0) continue;

    sublet_json_open(&json, NULL, '{');
    sublet_json_text(&json, "task", account->task);
    sublet_json_whole(&json, "strikes", ban->strikes);
    sublet_json_whole(&json, "remainingMs",
                      sublet_excess(ban->until_us, now_us) / SUBLET_US_PER_MS);
    sublet_json_whole(&json, "until", ban->until_unix_ms);
    sublet_json_text(&json, "cause", sublet_ban_cause(ban));
    sublet_json_close(&json, '}');
  }
  sublet_json_close(&json, ']');
  sublet_json_close(&json, '}');
  sublet_store_json(device, SUBLET_KEY_BANS, json);
}

void sublet_bans_load(sublet_device *device) {
  cJSON *stored = sublet_json_load(SUBLET_KEY_BANS);
  const cJSON *entries = sublet_json_get(stored, "bans");
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, entries) {
    const char *task = sublet_json_get_id(entry, "task");
    sublet_account *account = task ? sublet_ledger_account(device->retained, task) : NULL;
    if (account == NULL) continue;

    const uint64_t remaining_us = sublet_json_get_whole(entry, "remainingMs", 0) * SUBLET_US_PER_MS;
    account->ban = (sublet_ban){
        .strikes = (uint8_t)sublet_min(sublet_json_get_whole(entry, "strikes", 1), MAX_STRIKES),
        .until_us = sublet_now_us(device) + sublet_min(remaining_us, LONGEST_BAN_US),
        .until_unix_ms = sublet_json_get_whole(entry, "until", 0),
        .is_for_flood = sublet_json_is(entry, "cause", FLOOD_CAUSE),
    };
  }
  cJSON_Delete(stored);
}
