/* The host calls that every image has. */
#ifndef SUBLET_BASIC_CALLS_H
#define SUBLET_BASIC_CALLS_H

#include "sublet/service.h"

extern const sublet_service sublet_basic_calls;

/* Serves `log`, for a service that takes it over. Gives the line as shown, and its length. */
uint32_t sublet_log_to_console(const sublet_request *request, char line[SUBLET_MAX_LOG_BYTES + 1]);

#endif
