#include "sublet/device.h"
#include "bans.h"
#include "connection.h"
#include "download.h"
#include "epoch.h"
#include "ledger.h"
#include "link.h"
#include "orders.h"
#include "placements.h"
#include "rights.h"
#include "seal.h"
#include "services.h"
#include "snapshots.h"
#include "turn.h"
#include "update.h"
#include "uplink.h"
#include "wake.h"
#include <string.h>

/* A panic loses the usage since the last chores, as only they bring retained memory up to date. */
#define CHORES_INTERVAL_US (250 * SUBLET_US_PER_MS)

static void plan_snapshot(sublet_device *device) {
  device->retained->snapshot_due_us =
      sublet_now_us(device) + device->boot->snapshot_interval_ms * SUBLET_US_PER_MS;
}

static void start_from_flash(sublet_device *device) {
  memset(device->retained, 0, sizeof *device->retained);
  sublet_snapshots_find(device->retained);
  sublet_bans_load(device);
  sublet_epoch_begin(device);
  plan_snapshot(device);
}

static void go_on_from_retained(sublet_device *device) {
  sublet_retained *retained = device->retained;
  const sublet_boot *boot = device->boot;
  device->clock_base_us = retained->now_us;

  if (boot->reset == SUBLET_RESET_DEEP_SLEEP) {
    device->clock_base_us += boot->slept_us;
    retained->epoch.slept_us += boot->slept_us;
    retained->epoch.wake_cycles++;
    retained->epoch.has_unsaved_usage = true;
  }

  const bool has_crashed =
      boot->reset == SUBLET_RESET_PANIC || boot->reset == SUBLET_RESET_WATCHDOG;
  const uint8_t running = retained->running;
  // Cleared first: a crash while the ban is saved is not the task's doing.
  retained->running = SUBLET_NO_ACCOUNT;
  if (has_crashed && running < SUBLET_MAX_ACCOUNTS) {
    sublet_ban_for_crash(device, &retained->accounts[running], SUBLET_EVENT_RESET_IN_TURN,
                         boot->reset);
  }
}

void sublet_device_start(sublet_device *device, sublet_retained *retained,
                         const sublet_boot *boot) {
  *device = (sublet_device){.boot = boot, .retained = retained};
  const bool goes_on = sublet_epoch_can_go_on(retained, boot);
  if (goes_on) {
    go_on_from_retained(device);
  } else {
    start_from_flash(device);
  }
  retained->running = SUBLET_NO_ACCOUNT;

  if (!goes_on || boot->reset != SUBLET_RESET_DEEP_SLEEP) {
    retained->reset = (uint8_t)boot->reset;
    retained->deadline_misses = 0;
    sublet_event_add(device, SUBLET_EVENT_BOOT, NULL, boot->reset);
    sublet_owe_inventory(device);
  }
  sublet_connection_load(device);
  sublet_update_resume(device);
  sublet_services_start(device);
  sublet_orders_load(device);
  sublet_update_note_reset(device);
  sublet_seal(retained);
}

void sublet_device_save(sublet_device *device) {
  sublet_ledger_book(device);
  if (device->retained->epoch.has_unsaved_usage) sublet_snapshot_save(device);
  sublet_bans_age(device);
  plan_snapshot(device);
  sublet_seal(device->retained);
}

static void do_chores(sublet_device *device) {
  sublet_ledger_book(device);
  sublet_bans_review(device);
  sublet_connection_review(device);
  sublet_update_review(device);
  if (device->retained->now_us >= device->retained->snapshot_due_us) {
    sublet_device_save(device);
    sublet_placements_retry(device);
  }
  if (sublet_wake_has_run_its_rounds(device)) sublet_wake_end_rounds(device);

  sublet_uplink_send(device);
  sublet_download_fetch(device);
  sublet_wake_leave_if_done(device);
  if (sublet_wake_wants_radio(device)) sublet_link_maintain(device);

  sublet_seal(device->retained);
  device->chores_due_us = sublet_now_us(device) + CHORES_INTERVAL_US;
}

void sublet_device_step(sublet_device *device) {
  const bool has_news = sublet_link_listen(device) || sublet_wake_has_run_its_rounds(device);
  if (has_news || sublet_now_us(device) >= device->chores_due_us) do_chores(device);

  const uint64_t services_due_us = sublet_services_tend(device);
  sublet_choice choice = {.until_us = SUBLET_NEVER};
  if (!device->wake.is_ending) {
    choice = sublet_scheduler_choose(&device->scheduler, sublet_now_us(device));
  }
  choice.until_us = sublet_min(choice.until_us, services_due_us);

  if (choice.task != NULL) {
    sublet_run_stint(device, choice);
  } else {
    // A service may have made the chores due at time zero, which is before this boot.
    const uint64_t until_us = sublet_min(choice.until_us, device->chores_due_us);
    sublet_port_wait(sublet_excess(until_us, device->clock_base_us));
  }
}

void sublet_device_close(sublet_device *device) {
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task_stop(device, &device->scheduler.tasks[index]);
    sublet_rights_replace(&device->scheduler.tasks[index], NULL);
  }
  sublet_services_close(device);
  cJSON_Delete(device->connection.candidate);
  device->connection.candidate = NULL;
}
