/* How the dispatcher waits: to the microsecond, where FreeRTOS counts in ticks. */
#ifndef SUBLET_ESP_ALARM_H
#define SUBLET_ESP_ALARM_H

#include <stdbool.h>
#include <stdint.h>

/* Called by the dispatcher. */
void sublet_alarm_init(void);

/*
 * False at once if the time has come. Otherwise blocks until then or until a nudge, which may be an
 * old one: the caller checks what it waits for, and calls again.
 */
bool sublet_alarm_wait(uint64_t until_us);

/* Any task may call it. */
void sublet_alarm_nudge(void);

#endif
