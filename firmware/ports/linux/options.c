#include "options.h"
#include "sublet/service.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "power.h"

enum {
  USUAL_TASK_MEMORY_BYTES = 4 * 1024 * 1024,
  USUAL_WATCHDOG_MS = 10 * 1000,
};

static const char USAGE[] = "This is a virtual device's firmware. Use: sublet virtual-device ID";

static const struct option FLAGS[] = {
    {"dir", required_argument, NULL, 'd'},
    {"slot", required_argument, NULL, 'S'},
    {"on-trial", no_argument, NULL, 'o'},
    {"reset", required_argument, NULL, 'r'},
    {"slept-us", required_argument, NULL, 's'},
    {"stdio", no_argument, NULL, 'i'},
    {"show-reports", no_argument, NULL, 'R'},
    {"show-memory", no_argument, NULL, 'M'},
    {"snapshot-interval-ms", required_argument, NULL, 'n'},
    {"trial-ms", required_argument, NULL, 't'},
    {"image-trial-ms", required_argument, NULL, 'T'},
    {"watchdog-ms", required_argument, NULL, 'w'},
    {"task-memory-bytes", required_argument, NULL, 'm'},
    {NULL, 0, NULL, 0},
};

static sublet_reset parse_reset(const char *text) {
  static const char *const NAMES[] = {
      [SUBLET_RESET_POWER_ON] = "power_on",     [SUBLET_RESET_BROWN_OUT] = "brown_out",
      [SUBLET_RESET_DEEP_SLEEP] = "deep_sleep", [SUBLET_RESET_RESTART] = "restart",
      [SUBLET_RESET_PANIC] = "panic",           [SUBLET_RESET_WATCHDOG] = "watchdog",
      [SUBLET_RESET_OTHER] = "other",
  };
  for (size_t i = 0; i < sizeof NAMES / sizeof NAMES[0]; i++) {
    if (strcmp(text, NAMES[i]) == 0) return (sublet_reset)i;
  }
  power_fail("--reset does not know the reason \"%s\".", text);
}

static uint64_t parse_number(const char *flag, const char *text, uint64_t least, uint64_t most) {
  char *end = NULL;
  errno = 0;
  uint64_t number = strtoull(text, &end, 10);
  bool is_number = isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
  if (is_number && number >= least && number <= most) return number;
  power_fail("--%s must be a whole number from %ju to %ju.", flag, (uintmax_t)least,
             (uintmax_t)most);
}

static uint32_t parse_positive(const char *flag, const char *text) {
  return (uint32_t)parse_number(flag, text, 1, UINT32_MAX);
}

static void apply(device_options *options, const struct option *flag, const char *value) {
  switch (flag->val) {
  case 'd':
    options->dir = value;
    break;
  case 'S':
    options->slot = (uint32_t)parse_number(flag->name, value, 0, 1);
    break;
  case 'o':
    options->is_on_trial = true;
    break;
  case 'r':
    options->boot.reset = parse_reset(value);
    break;
  case 's':
    options->boot.slept_us = parse_number(flag->name, value, 0, INT64_MAX);
    break;
  case 'i':
    options->uses_stdio = true;
    options->shows_reports = true;
    break;
  case 'R':
    options->shows_reports = true;
    break;
  case 'M':
    options->shows_memory = true;
    break;
  case 'n':
    options->boot.snapshot_interval_ms = parse_positive(flag->name, value);
    break;
  case 't':
    options->boot.trial_ms = parse_positive(flag->name, value);
    break;
  case 'T':
    options->boot.image_trial_ms = parse_positive(flag->name, value);
    break;
  case 'w':
    options->watchdog_ms = parse_positive(flag->name, value);
    break;
  default:
    options->boot.task_memory_bytes = parse_positive(flag->name, value);
    break;
  }
}

device_options options_parse(int count, char **arguments) {
  device_options options = {
      .watchdog_ms = USUAL_WATCHDOG_MS,
      .boot.reset = SUBLET_RESET_POWER_ON,
      .boot.services = sublet_image_services,
      .boot.task_memory_bytes = USUAL_TASK_MEMORY_BYTES,
      .boot.snapshot_interval_ms = SUBLET_USUAL_SNAPSHOT_INTERVAL_MS,
      .boot.trial_ms = SUBLET_USUAL_TRIAL_MS,
      .boot.image_trial_ms = SUBLET_USUAL_IMAGE_TRIAL_MS,
  };
  for (;;) {
    int index = 0;
    int found = getopt_long(count, arguments, "", FLAGS, &index);
    if (found == -1) break;
    if (found == '?') power_fail("%s", USAGE);
    apply(&options, &FLAGS[index], optarg);
  }
  if (options.dir == NULL || optind < count) power_fail("%s", USAGE);
  return options;
}
