/* The host calls' numbers. schemas/src/host-calls.ts gives the same ones to tenants' imports. */
#ifndef SUBLET_CALLS_H
#define SUBLET_CALLS_H

enum {
  SUBLET_CALL_YIELD = 1,
  SUBLET_CALL_SLEEP_MS = 2,
  SUBLET_CALL_TIME_MS = 3,
  SUBLET_CALL_UPTIME_US = 4,
  SUBLET_CALL_RANDOM = 5,
  SUBLET_CALL_LOG = 6,
  SUBLET_CALL_KEEP = 7,
};

#endif
