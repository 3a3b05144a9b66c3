#include "orders.h"
#include "connection.h"
#include "events.h"
#include "placements.h"
#include "services.h"
#include "storage.h"
#include "update.h"
#include "wake.h"

static void set_policy(sublet_device *device, const sublet_policy *policy) {
  sublet_scheduler *scheduler = &device->scheduler;
  if (policy->is_round_robin != scheduler->policy.is_round_robin) {
    for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
      sublet_task *task = &scheduler->tasks[index];
      task->turn.is_open = false;
      task->budget_left_us = 0;
    }
  }
  scheduler->policy = *policy;
}

static void apply(sublet_device *device, const sublet_desired *desired, uint32_t previous_version) {
  sublet_placements_apply(device, desired, previous_version);
  sublet_services_configure(device, desired->message);
  set_policy(device, &desired->policy);
  if ((desired->sleep_ms > 0) != (device->sleep_ms > 0)) sublet_wake_begin(device);
  device->sleep_ms = desired->sleep_ms;
  device->report_interval_ms = desired->report_interval_ms;
}

static void confirm(sublet_device *device, const sublet_desired *desired) {
  device->has_desired = true;
  device->desired_version = desired->version;
  sublet_connection_consider(device, desired->connection);
  sublet_update_consider(device, desired->update);
}

static void obey(sublet_device *device, const sublet_desired *desired, const char *text,
                 size_t size) {
  const bool must_restart = device->has_desired && desired->restart_in > device->desired_version;
  // It is applied before it is stored: a power cut between the two only makes it come again.
  apply(device, desired, device->desired_version);
  sublet_placements_complain(device, desired);
  sublet_owe_inventory(device);

  // Unless it is stored it stays unconfirmed, as the next boot would go back to the old one.
  if (!sublet_store(device, SUBLET_KEY_DESIRED, text, size)) return;
  confirm(device, desired);
  if (must_restart) sublet_wake_ask_restart(device);
}

void sublet_orders_hear(sublet_device *device, const char *text, size_t size) {
  // An empty message is how a retained one is deleted.
  if (size == 0) return;

  cJSON *message = sublet_json_parse(text, size);
  sublet_desired desired;
  if (!sublet_desired_read(message, &desired)) {
    sublet_event_add_once(device, SUBLET_EVENT_DESIRED_MALFORMED);
  } else if (!device->has_desired || desired.version > device->desired_version) {
    obey(device, &desired, text, size);
  }
  cJSON_Delete(message);
}

void sublet_orders_load(sublet_device *device) {
  device->report_interval_ms = SUBLET_USUAL_REPORT_INTERVAL_MS;

  cJSON *message = sublet_json_load(SUBLET_KEY_DESIRED);
  sublet_desired desired;
  if (sublet_desired_read(message, &desired)) {
    apply(device, &desired, UINT32_MAX);
    confirm(device, &desired);
  }
  cJSON_Delete(message);
}
