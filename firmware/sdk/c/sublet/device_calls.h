/* Calls that the device's manufacturer has added. docs/device-calls.md is the manual. */
#ifndef SUBLET_DEVICE_CALLS_H
#define SUBLET_DEVICE_CALLS_H

#include "../sublet.h"

SUBLET_HOST_CALL("device_call")
int32_t sublet_device_call_bytes(const char *name, size_t name_size, void *data, size_t size,
                                 int32_t argument);

/* It needs the grant call:NAME. Gives what the manufacturer says, or a failure. */
static inline int32_t sublet_device_call(const char *name, int32_t argument) {
  return sublet_device_call_bytes(name, strlen(name), NULL, 0, argument);
}

/* The same, with up to 512 bytes that the call may read and overwrite. */
static inline int32_t sublet_device_call_with(const char *name, int32_t argument, void *data,
                                              size_t size) {
  return sublet_device_call_bytes(name, strlen(name), data, size, argument);
}

#endif
