#include "wake.h"
#include "connection.h"
#include "download.h"
#include "events.h"
#include "ledger.h"
#include "link.h"
#include "scheduler.h"
#include "seal.h"
#include "services.h"
#include "update_record.h"
#include "uplink.h"

void sublet_wake_begin(sublet_device *device) {
  device->wake.began_us = sublet_now_us(device);
  device->wake.is_ending = false;
  device->wake.reports = false;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &device->scheduler.tasks[index];
    task->rounds_done = 0;
    task->waited_us = 0;
    sublet_scheduler_note_sleep(&device->scheduler.policy, task, device->wake.began_us);
  }
}

/* Tasks share this by weight. It ends early when each has finished its rounds. */
static uint64_t longest_wake_us(const sublet_scheduler *scheduler) {
  return scheduler->policy.rounds_per_wake * sublet_scheduler_round_us(scheduler);
}

bool sublet_wake_has_run_its_rounds(const sublet_device *device) {
  const sublet_scheduler *scheduler = &device->scheduler;
  if (device->sleep_ms == 0 || device->wake.is_ending) return false;

  const uint64_t now_us = sublet_now_us(device);
  const uint64_t next_turn_us = sublet_max(sublet_scheduler_next_turn_us(scheduler), now_us);
  if (!scheduler->policy.is_round_robin) {
    return next_turn_us >= device->wake.began_us + longest_wake_us(scheduler);
  }
  return next_turn_us > now_us && !sublet_scheduler_has_open_turn(scheduler);
}

void sublet_wake_end_rounds(sublet_device *device) {
  device->wake.is_ending = true;
  const bool is_due = sublet_now_us(device) >= device->retained->report_due_us;
  if (!is_due && device->link.state == SUBLET_OFFLINE) return;

  device->wake.reports = true;
  sublet_owe_report(device);
  if (device->link.state != SUBLET_CONNECTING) {
    sublet_wake_be_patient(device, SUBLET_ANSWER_PATIENCE_US);
  }
}

void sublet_wake_ask_restart(sublet_device *device) {
  device->wake.wants_restart = true;
  sublet_wake_be_patient(device, SUBLET_ANSWER_PATIENCE_US);
}

void sublet_wake_be_patient(sublet_device *device, uint64_t patience_us) {
  sublet_wake *wake = &device->wake;
  wake->patience_ends_us = sublet_max(wake->patience_ends_us, sublet_now_us(device) + patience_us);
}

void sublet_wake_stop_waiting(sublet_device *device) {
  device->wake.patience_ends_us = 0;
}

/* Sleeping now would undo a new image or new settings. */
static bool is_on_trial(const sublet_device *device) {
  return device->update.is_on_trial || sublet_connection_is_on_trial(device);
}

bool sublet_wake_wants_radio(const sublet_device *device) {
  return device->sleep_ms == 0 || device->wake.reports || is_on_trial(device);
}

static bool awaits_server(const sublet_device *device) {
  if (is_on_trial(device)) return true;
  const bool is_busy = !sublet_uplink_is_settled(device->retained) ||
                       sublet_download_is_under_way(device) ||
                       (device->wake.is_ending && sublet_services_have_unsent(device));
  if (!is_busy || !sublet_wake_wants_radio(device)) return false;
  return sublet_now_us(device) < device->wake.patience_ends_us;
}

static _Noreturn void sleep_deeply(sublet_device *device) {
  sublet_retained *retained = device->retained;
  sublet_ledger_book(device);
  // A server that cannot be reached is tried no more often than one that can.
  if (device->wake.reports && !sublet_uplink_is_settled(retained)) {
    retained->report_due_us = retained->now_us + device->report_interval_ms * SUBLET_US_PER_MS;
  }
  if (device->wake.reports && sublet_download_is_under_way(device)) sublet_update_save(device);
  sublet_services_before_sleep(device);
  sublet_seal(retained);
  sublet_port_deep_sleep(device->sleep_ms);
}

void sublet_wake_leave_if_done(sublet_device *device) {
  const sublet_wake *wake = &device->wake;
  if (!(wake->is_ending || wake->wants_restart) || awaits_server(device)) return;

  const bool has_given_up =
      device->link.state != SUBLET_OFFLINE && !sublet_uplink_is_settled(device->retained);
  if (has_given_up) device->retained->link_failures++;
  sublet_link_close(device);
  if (!wake->wants_restart) sleep_deeply(device);
  sublet_device_save(device);
  sublet_port_restart();
}

uint64_t sublet_wake_next_report_ms(const sublet_device *device) {
  if (device->sleep_ms == 0) return device->report_interval_ms;

  // A sleeper reports at the end of the first wake past its interval.
  const uint64_t cycle_ms =
      device->sleep_ms + longest_wake_us(&device->scheduler) / SUBLET_US_PER_MS;
  const bool reports_each_wake = device->sleep_ms >= device->report_interval_ms;
  return reports_each_wake ? cycle_ms : cycle_ms + device->report_interval_ms;
}
