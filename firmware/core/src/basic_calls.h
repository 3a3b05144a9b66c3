/* The host calls that every image has. */
#ifndef SUBLET_BASIC_CALLS_H
#define SUBLET_BASIC_CALLS_H

#include "sublet/service.h"

extern const sublet_service sublet_basic_calls;

/* Writes the call's buffer to the console. */
sublet_call_outcome sublet_serve_log(const sublet_request *request);

#endif
