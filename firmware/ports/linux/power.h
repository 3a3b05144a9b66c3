/* Every reset ends the process. Its exit status tells the supervisor which kind it was. */
#ifndef SUBLET_LINUX_POWER_H
#define SUBLET_LINUX_POWER_H

#include <stdbool.h>

#include "sublet/boot.h"

/* Any other end of the process is a panic. */
typedef enum {
  POWER_OFF = 0,
  POWER_CANNOT_RUN = 2,
  POWER_DEEP_SLEEP = 10,
  POWER_RESTART = 11,
  POWER_WATCHDOG = 12,
} power_exit;

/* Memory that outlives the process. After a loss of power it holds noise, as a chip's does. */
void *power_map_retained(size_t size, sublet_reset reset);

/* Resets the device unless it is fed within every `timeout_ms`. */
void power_start_watchdog(uint32_t timeout_ms);
void power_feed_watchdog(void);

/* From any thread. */
void power_ask_off(void);
bool power_is_asked_off(void);

/* Waits for the console first. */
_Noreturn void power_end(power_exit status);

/* For what another boot would not mend. */
_Noreturn void power_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
