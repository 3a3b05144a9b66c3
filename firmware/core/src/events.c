#include "events.h"
#include "basics.h"
#include "seal.h"

typedef struct {
  const char *name;
  const char *message;
} wording;

static const wording KINDS[] = {
    [SUBLET_EVENT_BOOT] = {"boot", NULL},
    [SUBLET_EVENT_TRAP] = {"crash", NULL},
    [SUBLET_EVENT_RESET_IN_TURN] = {"crash", "the device reset during its turn"},
    [SUBLET_EVENT_NO_MEMORY] = {"task_not_started", "not enough memory"},
    [SUBLET_EVENT_TOO_MANY_TASKS] = {"too_many_tasks", "more tasks than the image has slots"},
    [SUBLET_EVENT_DESIRED_MALFORMED] = {"desired_refused", "malformed, or too large to parse"},
    [SUBLET_EVENT_DESIRED_OVERSIZED] = {"desired_refused", "over 40 KiB"},
    [SUBLET_EVENT_CONNECTION_CHANGED] = {"connection_changed", "the new settings work"},
    [SUBLET_EVENT_CONNECTION_FAILED] = {"connection_failed", "went back to the old settings"},
    [SUBLET_EVENT_STORAGE_FAILED] = {"storage_failed", "a write to flash failed"},
    [SUBLET_EVENT_USAGE_LOST] = {"usage_lost", "an unsent snapshot was dropped"},
    [SUBLET_EVENT_EVENTS_DROPPED] = {"events_dropped", "too many events were waiting"},
    [SUBLET_EVENT_SENSOR_FAILED] = {"sensor_failed", "a sensor's driver gave no reading"},
    [SUBLET_EVENT_SECRETS_REFUSED] = {"secrets_refused", "its sealed secrets did not open"},
};

static const wording TRAPS[] = {
    [SUBLET_TRAP_OUT_OF_BOUNDS] = {"out_of_bounds", "access outside its memory"},
    [SUBLET_TRAP_STACK_OVERFLOW] = {"stack_overflow", "stack overflow"},
    [SUBLET_TRAP_DIVISION_BY_ZERO] = {"division_by_zero", "division by zero"},
    [SUBLET_TRAP_INTEGER_OVERFLOW] = {"integer_overflow", "integer overflow"},
    [SUBLET_TRAP_INVALID_CONVERSION] = {"invalid_conversion", "invalid conversion to an integer"},
    [SUBLET_TRAP_UNREACHABLE] = {"unreachable", "abort or failed assertion"},
    [SUBLET_TRAP_BAD_INDIRECT_CALL] = {"bad_indirect_call", "call through a bad pointer"},
    [SUBLET_TRAP_BAD_POINTER] = {"bad_pointer", "bad pointer given to a host call"},
    [SUBLET_TRAP_CALL_REFUSED] = {"call_refused", "host call past its limit"},
    [SUBLET_TRAP_CALL_FLOOD] = {"call_flood", "a flood of calls to a trusted service"},
};

const char *sublet_reset_name(unsigned reset) {
  static const char *const NAMES[] = {
      [SUBLET_RESET_POWER_ON] = "power_on",     [SUBLET_RESET_BROWN_OUT] = "brown_out",
      [SUBLET_RESET_DEEP_SLEEP] = "deep_sleep", [SUBLET_RESET_RESTART] = "restart",
      [SUBLET_RESET_PANIC] = "panic",           [SUBLET_RESET_WATCHDOG] = "watchdog",
      [SUBLET_RESET_OTHER] = "other",
  };
  return NAMES[reset];
}

static const char *message_of(const sublet_event *event) {
  if (event->kind == SUBLET_EVENT_BOOT) return sublet_reset_name(event->detail);
  if (event->kind == SUBLET_EVENT_TRAP) return TRAPS[event->detail].message;
  return KINDS[event->kind].message;
}

static const char *trap_of(const sublet_event *event) {
  if (event->kind == SUBLET_EVENT_TRAP) return TRAPS[event->detail].name;
  if (event->kind == SUBLET_EVENT_RESET_IN_TURN) return sublet_reset_name(event->detail);
  return NULL;
}

void sublet_owe_report(sublet_device *device) {
  device->retained->epoch.owed_seq = device->retained->epoch.seq + 1;
  device->retained->report_due_us = 0;
  device->chores_due_us = 0;
}

void sublet_owe_inventory(sublet_device *device) {
  sublet_owe_report(device);
  device->retained->epoch.inventory_seq = device->retained->epoch.owed_seq;
}

bool sublet_add_inventory_to_next_report(sublet_device *device) {
  // Owing more while a report awaits its answer, or after a wake's last, would cause another.
  const bool is_leaving = device->wake.is_ending || device->wake.wants_restart;
  const bool has_reported = is_leaving || device->uplink.unanswered_count > 0;
  if (has_reported && device->link.state == SUBLET_ONLINE) return false;

  sublet_epoch *epoch = &device->retained->epoch;
  epoch->owed_seq = epoch->inventory_seq = epoch->seq + 1;
  // A tenant's code may run before the next chores do.
  sublet_seal(device->retained);
  return true;
}

void sublet_event_add(sublet_device *device, sublet_event_kind kind, const sublet_account *account,
                      unsigned detail) {
  sublet_retained *retained = device->retained;
  sublet_event event = {
      .at_us = sublet_now_us(device),
      .first_seq = retained->epoch.seq + 1,
      .kind = (uint8_t)kind,
      .detail = (uint8_t)detail,
      .account = (uint8_t)(account ? account - retained->accounts : SUBLET_NO_ACCOUNT),
  };
  sublet_port_log(KINDS[kind].name, account ? account->task : NULL, message_of(&event));
  if (retained->event_count == SUBLET_MAX_EVENTS) return;

  // The first events of a run of trouble say the most, so the last place goes to a notice.
  if (retained->event_count == SUBLET_MAX_EVENTS - 1) {
    event.kind = SUBLET_EVENT_EVENTS_DROPPED;
    event.account = SUBLET_NO_ACCOUNT;
  }
  event.id = ++retained->epoch.last_event_id;
  retained->events[retained->event_count++] = event;
  sublet_owe_report(device);
}

void sublet_event_add_once(sublet_device *device, sublet_event_kind kind) {
  for (size_t index = 0; index < device->retained->event_count; index++) {
    if (device->retained->events[index].kind == kind) return;
  }
  sublet_event_add(device, kind, NULL, 0);
}

void sublet_events_settle(sublet_retained *retained, uint64_t answered_seq) {
  uint8_t waiting = 0;
  for (size_t index = 0; index < retained->event_count; index++) {
    const sublet_event event = retained->events[index];
    if (event.first_seq > answered_seq) retained->events[waiting++] = event;
  }
  retained->event_count = waiting;
}

static void write_event(const sublet_retained *retained, const sublet_event *event,
                        sublet_json *json) {
  sublet_json_open(json, NULL, '{');
  sublet_json_whole(json, "id", event->id);
  sublet_json_text(json, "kind", KINDS[event->kind].name);
  sublet_json_whole(json, "elapsedMs",
                    sublet_excess(event->at_us, retained->epoch.began_us) / SUBLET_US_PER_MS);
  sublet_json_text(json, "message", message_of(event));
  if (trap_of(event) != NULL) sublet_json_text(json, "trap", trap_of(event));

  if (event->account != SUBLET_NO_ACCOUNT) {
    const sublet_account *account = &retained->accounts[event->account];
    sublet_json_text(json, "task", account->task);
    if (account->program[0] != '\0') sublet_json_text(json, "program", account->program);
  }
  sublet_json_close(json, '}');
}

void sublet_events_write(const sublet_retained *retained, sublet_json *json) {
  if (retained->event_count == 0) return;
  sublet_json_open(json, "events", '[');
  for (size_t index = 0; index < retained->event_count; index++) {
    write_event(retained, &retained->events[index], json);
  }
  sublet_json_close(json, ']');
}
