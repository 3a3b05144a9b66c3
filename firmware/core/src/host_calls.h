/* Serves a task's host call, on the dispatcher's stack and in the task's time. */
#ifndef SUBLET_HOST_CALLS_H
#define SUBLET_HOST_CALLS_H

#include "sublet/device.h"

typedef enum {
  SUBLET_CALL_ANSWERED,
  SUBLET_CALL_YIELDED,
  SUBLET_CALL_SLEPT,
  /* The sandbox's `trap` says why. */
  SUBLET_CALL_TRAPPED,
} sublet_call_outcome;

sublet_call_outcome sublet_serve_call(sublet_device *device, sublet_task *caller);

#endif
