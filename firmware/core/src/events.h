/* What the device owes the server: reports, and events until a report of them is answered. */
#ifndef SUBLET_EVENTS_H
#define SUBLET_EVENTS_H

#include "json_writer.h"
#include "sublet/device.h"

typedef enum {
  /* Its detail is a sublet_reset. */
  SUBLET_EVENT_BOOT,
  /* A sublet_trap. */
  SUBLET_EVENT_TRAP,
  /* A sublet_reset, which came during the task's turn. */
  SUBLET_EVENT_RESET_IN_TURN,
  SUBLET_EVENT_NO_MEMORY,
  SUBLET_EVENT_TOO_MANY_TASKS,
  SUBLET_EVENT_DESIRED_MALFORMED,
  SUBLET_EVENT_DESIRED_OVERSIZED,
  SUBLET_EVENT_CONNECTION_CHANGED,
  SUBLET_EVENT_CONNECTION_FAILED,
  SUBLET_EVENT_STORAGE_FAILED,
  SUBLET_EVENT_USAGE_LOST,
  SUBLET_EVENT_EVENTS_DROPPED,
  SUBLET_EVENT_SENSOR_FAILED,
  SUBLET_EVENT_SECRETS_REFUSED,
} sublet_event_kind;

enum { SUBLET_NO_ACCOUNT = UINT8_MAX };

void sublet_event_add(sublet_device *device, sublet_event_kind kind, const sublet_account *account,
                      unsigned detail);

/* For an event of no task. Does nothing while one of its kind is waiting. */
void sublet_event_add_once(sublet_device *device, sublet_event_kind kind);

/* Makes a report due now, and has it repeated until it is answered. */
void sublet_owe_report(sublet_device *device);

/* The same, and the report has the inventory. */
void sublet_owe_inventory(sublet_device *device);

/* Brings no report forward, and so never switches the radio on. False if it must wait. */
bool sublet_add_inventory_to_next_report(sublet_device *device);

void sublet_events_settle(sublet_retained *retained, uint64_t answered_seq);
void sublet_events_write(const sublet_retained *retained, sublet_json *json);

const char *sublet_reset_name(unsigned reset);

#endif
