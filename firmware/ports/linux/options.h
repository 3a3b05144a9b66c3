/* The command line, which the supervisor writes anew for each boot. */
#ifndef SUBLET_LINUX_OPTIONS_H
#define SUBLET_LINUX_OPTIONS_H

#include <stdbool.h>

#include "sublet/boot.h"

typedef struct {
  const char *dir;
  uint32_t slot;
  bool is_on_trial;
  bool uses_stdio;
  bool shows_reports;
  bool shows_memory;
  uint32_t watchdog_ms;
  /* All but its image, hardware and device id. */
  sublet_boot boot;
} device_options;

/* Ends the process, saying why, if the command line is wrong. */
device_options options_parse(int count, char **arguments);

#endif
