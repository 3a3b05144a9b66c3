#include "report.h"
#include "bans.h"
#include "basics.h"
#include "events.h"
#include "ledger.h"
#include "seal.h"
#include "services.h"
#include "update_record.h"

static void write_counter(const sublet_retained *retained, const sublet_counter *counter,
                          sublet_json *json) {
  sublet_json_open(json, NULL, '{');
  sublet_json_text(json, "task", retained->accounts[counter->account].task);
  sublet_json_text(json, "tier", counter->tier);
  sublet_json_whole(json, "ticks", counter->usage.ran_us / SUBLET_US_PER_MS);
  sublet_json_whole(json, "slices", counter->usage.turns);
  if (counter->usage.preemptions > 0) {
    sublet_json_whole(json, "preemptions", counter->usage.preemptions);
    sublet_json_whole(json, "preemptedTicks", counter->usage.preempted_us / SUBLET_US_PER_MS);
  }
  sublet_json_close(json, '}');
}

static sublet_json begin_report(sublet_device *device, uint64_t unix_ms) {
  sublet_retained *retained = device->retained;
  sublet_epoch *epoch = &retained->epoch;
  sublet_ledger_book(device);
  epoch->seq++;
  // After a panic in the network's code, the epoch can then go on.
  sublet_seal(retained);

  sublet_json json = {0};
  sublet_json_open(&json, NULL, '{');
  sublet_json_text(&json, "epoch", epoch->id);
  sublet_json_whole(&json, "seq", epoch->seq);
  sublet_json_whole(&json, "elapsedMs", (retained->now_us - epoch->began_us) / SUBLET_US_PER_MS);
  if (unix_ms > 0) sublet_json_whole(&json, "time", unix_ms);
  sublet_json_whole(&json, "wakeCycles", epoch->wake_cycles);
  sublet_json_whole(&json, "sleepMs", epoch->slept_us / SUBLET_US_PER_MS);

  sublet_json_open(&json, "tasks", '[');
  for (size_t index = 0; index < SUBLET_MAX_COUNTERS; index++) {
    const sublet_counter *counter = &retained->counters[index];
    if (sublet_counter_has_run(counter)) write_counter(retained, counter, &json);
  }
  sublet_json_close(&json, ']');
  sublet_events_write(retained, &json);
  return json;
}

/* Of two bans on a task, the one that ends later is reported. */
static const char *ban_cause(const sublet_task *task) {
  const sublet_ban *own = &task->account->ban;
  if (own->until_us >= task->banned_until_us) return sublet_ban_cause(own);
  return task->ordered_ban.by == SUBLET_BANNED_BY_BUDGET ? "budget" : "operator";
}

static void write_bans(const sublet_device *device, sublet_json *json) {
  sublet_json_open(json, "banned", '[');
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &device->scheduler.tasks[index];
    const uint64_t remaining_us = sublet_excess(task->banned_until_us, device->retained->now_us);
    if (remaining_us == 0) continue;

    sublet_json_open(json, NULL, '{');
    sublet_json_text(json, "task", task->account->task);
    sublet_json_text(json, "cause", ban_cause(task));
    if (task->banned_until_us != SUBLET_NEVER) {
      sublet_json_whole(json, "remainingMs", remaining_us / SUBLET_US_PER_MS);
    }
    sublet_json_close(json, '}');
  }
  sublet_json_close(json, ']');
}

static void write_health(const sublet_retained *retained, sublet_json *json) {
  const sublet_health health = sublet_port_health();
  sublet_json_open(json, "health", '{');
  sublet_json_text(json, "resetReason", sublet_reset_name(retained->reset));
  if (health.signal_dbm < 0) sublet_json_negative(json, "signalDbm", (uint64_t)-health.signal_dbm);
  if (health.free_heap_bytes > 0) {
    sublet_json_whole(json, "freeHeapBytes", health.free_heap_bytes);
    sublet_json_whole(json, "lowestFreeHeapBytes", health.lowest_free_heap_bytes);
  }
  sublet_json_whole(json, "deadlineMisses", retained->deadline_misses);
  sublet_json_close(json, '}');
}

static void write_programs(const sublet_scheduler *scheduler, sublet_json *json) {
  static const char *const STATES[] = {
      [SUBLET_TASK_READY] = "ready",
      [SUBLET_TASK_NO_PROGRAM] = "no_program",
      [SUBLET_TASK_NO_MEMORY] = "no_memory",
  };
  sublet_json_open(json, "tasks", '[');
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &scheduler->tasks[index];
    if (task->state == SUBLET_TASK_FREE) continue;

    sublet_json_open(json, NULL, '{');
    sublet_json_text(json, "task", task->account->task);
    if (task->program != NULL) sublet_json_text(json, "program", task->program->id);
    sublet_json_text(json, "state", STATES[task->state]);
    sublet_json_close(json, '}');
  }
  sublet_json_close(json, ']');
}

static void write_inventory(const sublet_device *device, sublet_json *json) {
  const sublet_image *image = &device->boot->image;
  sublet_json_open(json, "inventory", '{');
  sublet_json_open(json, "firmware", '{');
  sublet_json_text(json, "chip", image->chip);
  sublet_json_text(json, "version", image->version);
  sublet_json_text(json, "digest", image->digest);
  if (device->update.is_on_trial) sublet_json_true(json, "onTrial");
  if (image->release_key_count > 0) sublet_json_true(json, "takesUpdates");
  sublet_json_close(json, '}');
  sublet_update_write_progress(&device->update, json);

  write_programs(&device->scheduler, json);
  sublet_services_describe(device, json);

  const sublet_connection *connection = &device->connection;
  sublet_json_open(json, "connection", '{');
  sublet_json_whole(json, "revision", connection->revision);
  if (connection->failed_revision > 0) {
    sublet_json_whole(json, "failedRevision", connection->failed_revision);
  }
  sublet_json_close(json, '}');
  sublet_json_close(json, '}');
}

sublet_json sublet_report_live(sublet_device *device, const sublet_report_notice *notice) {
  const sublet_epoch *epoch = &device->retained->epoch;
  const uint64_t unix_ms = sublet_port_unix_ms();
  sublet_json json = begin_report(device, unix_ms);
  write_bans(device, &json);
  write_health(device->retained, &json);
  if (epoch->inventory_seq > epoch->answered_seq) write_inventory(device, &json);

  sublet_json_whole(&json, "desiredVersion", device->desired_version);
  sublet_json_whole(&json, "nextReportMs", notice->next_report_ms);
  if (notice->is_sleeping) sublet_json_true(&json, "sleeping");
  sublet_services_add_to_report(device, unix_ms, &json);
  if (epoch->owed_seq > epoch->answered_seq) sublet_json_true(&json, "ack");
  sublet_json_close(&json, '}');
  return json;
}

sublet_json sublet_report_final(sublet_device *device) {
  sublet_json json = begin_report(device, sublet_port_unix_ms());
  // It tells the server which removals the device had not heard of.
  sublet_json_whole(&json, "desiredVersion", device->desired_version);
  sublet_json_true(&json, "final");
  sublet_json_true(&json, "ack");
  sublet_json_close(&json, '}');
  return json;
}
