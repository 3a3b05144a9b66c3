/* The manufacturer's own host calls, reached by name and each behind a grant. */
#include "basics.h"
#include "json_writer.h"
#include "slow_calls.h"
#include <string.h>

static size_t call_count(const sublet_hardware *hardware) {
  return (size_t)sublet_min(hardware->call_count, SUBLET_MAX_DEVICE_CALLS);
}

static const sublet_device_call *call_named(const sublet_hardware *hardware, const char *name) {
  for (size_t index = 0; index < call_count(hardware); index++) {
    if (strcmp(hardware->calls[index].name, name) == 0) return &hardware->calls[index];
  }
  return NULL;
}

static int32_t call_by_name(const sublet_request *request) {
  char name[SUBLET_NAME_SIZE];
  if (!sublet_read_name(request->buffers[0], name, sizeof name)) return SUBLET_INVALID;
  if (!sublet_may(request, "call", name)) return SUBLET_DENIED;
  const sublet_device_call *call = call_named(&request->device->boot->hardware, name);
  if (call == NULL) return SUBLET_NOT_FOUND;
  const sublet_bytes data = request->buffers[1];
  if (data.size > SUBLET_MAX_DEVICE_CALL_BYTES) return SUBLET_TOO_LARGE;

  return call->serve(&(sublet_device_request){
      .task = request->task->account->task,
      .argument = (int32_t)request->arguments[0],
      .bytes = data.bytes,
      .size = data.size,
  });
}

static sublet_call_outcome serve_device_call(const sublet_request *request) {
  return sublet_serve_slow(request, call_by_name);
}

static void describe(const sublet_device *device, const void *state, sublet_json *json) {
  (void)state;
  const sublet_hardware *hardware = &device->boot->hardware;
  sublet_json_open(json, "calls", '[');
  for (size_t index = 0; index < call_count(hardware); index++) {
    sublet_json_text(json, NULL, hardware->calls[index].name);
  }
  sublet_json_close(json, ']');
}

static const sublet_host_call CALLS[] = {{SUBLET_CALL_DEVICE_CALL, 2, serve_device_call}};

const sublet_service sublet_device_calls_service = {
    .name = "device_calls",
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
    .describe = describe,
};
