/* Serves a task's host call, on the dispatcher's stack and in the task's time. */
#ifndef SUBLET_HOST_CALLS_H
#define SUBLET_HOST_CALLS_H

#include "sublet/service.h"

/* `caller` is the task's sandbox, or a child's, and has stopped in a call. */
sublet_call_outcome sublet_serve_call(sublet_device *device, sublet_task *task,
                                      sublet_sandbox *caller);

#endif
