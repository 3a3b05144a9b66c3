/* A wake runs its rounds, reports if that is due, and ends in deep sleep or a restart. */
#ifndef SUBLET_WAKE_H
#define SUBLET_WAKE_H

#include "basics.h"

/* How long a device that is about to sleep or restart waits for an answer. */
#define SUBLET_ANSWER_PATIENCE_US (5 * SUBLET_SECOND_US)

void sublet_wake_begin(sublet_device *device);

/* Whether the rounds are over, and nobody has yet acted on that. */
bool sublet_wake_has_run_its_rounds(const sublet_device *device);
void sublet_wake_end_rounds(sublet_device *device);

/* The device restarts once the server has heard, or has had time to. */
void sublet_wake_ask_restart(sublet_device *device);

/* Waits at least this much longer for the server. */
void sublet_wake_be_patient(sublet_device *device, uint64_t patience_us);
void sublet_wake_stop_waiting(sublet_device *device);

bool sublet_wake_wants_radio(const sublet_device *device);

/* Sleeps or restarts, if nothing is left to wait for. */
void sublet_wake_leave_if_done(sublet_device *device);

uint64_t sublet_wake_next_report_ms(const sublet_device *device);

#endif
