/* The service: who subscribes to which sensor, and how they take their readings. */
#include "sensors.h"
#include "json_writer.h"
#include "slow_calls.h"
#include <string.h>

/* As the SDK lays it out. WebAssembly and every supported chip are little-endian. */
typedef struct {
  uint64_t uptime_us;
  int32_t thousandths;
  uint32_t dropped;
} reading;

/* Zero if there is no such sensor. */
static uint32_t handle_of(const sublet_device *device, const char *name) {
  for (uint32_t index = 0; index < sublet_sensor_count(device); index++) {
    if (strcmp(device->boot->hardware.sensors[index].name, name) == 0) return index + 1;
  }
  return 0;
}

/* The link to the caller's subscription, or else the NULL at the end of the list. */
static sublet_subscription **link_to(const sublet_request *request, uint32_t handle) {
  sublet_subscription **link = &((sublet_sensors *)request->state)->subscriptions;
  while (*link != NULL && ((*link)->sandbox != request->caller || (*link)->sensor + 1 != handle)) {
    link = &(*link)->next;
  }
  return link;
}

static void drop(sublet_subscription **link) {
  sublet_subscription *subscription = *link;
  *link = subscription->next;
  sublet_release(subscription);
}

static size_t count_of(const sublet_sensors *sensors, const sublet_task *task) {
  size_t count = 0;
  for (const sublet_subscription *each = sensors->subscriptions; each != NULL; each = each->next) {
    if (each->task == task) count++;
  }
  return count;
}

static int32_t subscribe(const sublet_request *request) {
  char name[SUBLET_NAME_SIZE];
  if (!sublet_read_name(request->buffers[0], name, sizeof name)) return SUBLET_INVALID;
  if (!sublet_may(request, "sensor", name)) return SUBLET_DENIED;
  const uint32_t handle = handle_of(request->device, name);
  if (handle == 0) return SUBLET_NOT_FOUND;

  sublet_subscription **link = link_to(request, handle);
  if (*link == NULL) {
    if (count_of(request->state, request->task) == SUBLET_MAX_SUBSCRIPTIONS) return SUBLET_FULL;
    *link = sublet_allocate_for(request->task, sizeof **link);
    if (*link == NULL) return SUBLET_FULL;
    **link = (sublet_subscription){
        .task = request->task, .sandbox = request->caller, .sensor = handle - 1};
    sublet_subscription_prime(request->device, request->state, *link);
  }
  // The stint was planned without this period, and could run past the next reading.
  if (sublet_subscription_plan(request->device, *link, request->arguments[0])) {
    request->device->scheduler.has_woken_task = true;
  }
  return (int32_t)handle;
}

static sublet_call_outcome serve_subscribe(const sublet_request *request) {
  return sublet_serve_slow(request, subscribe);
}

static sublet_call_outcome serve_read(const sublet_request *request) {
  sublet_subscription *subscription = *link_to(request, request->arguments[0]);
  if (subscription == NULL) return sublet_answer(request, SUBLET_NOT_FOUND);
  if (request->buffers[0].size < sizeof(reading)) return sublet_answer(request, SUBLET_TOO_LARGE);
  if (subscription->count == 0) return sublet_wait(request, request->arguments[1]);

  const sublet_sample sample = sublet_subscription_take(subscription);
  if (sample.has_failed) return sublet_answer(request, SUBLET_UNAVAILABLE);
  const reading given = {sample.at_us, sample.thousandths, subscription->dropped};
  memcpy(request->buffers[0].bytes, &given, sizeof given);
  subscription->dropped = 0;
  return sublet_answer(request, 0);
}

static sublet_call_outcome serve_unsubscribe(const sublet_request *request) {
  sublet_subscription **link = link_to(request, request->arguments[0]);
  if (*link == NULL) return sublet_answer(request, SUBLET_NOT_FOUND);
  drop(link);
  return sublet_answer(request, 0);
}

static void end_sandbox(sublet_device *device, void *state, sublet_task *task,
                        const sublet_sandbox *sandbox) {
  (void)device;
  (void)task;
  sublet_subscription **link = &((sublet_sensors *)state)->subscriptions;
  while (*link != NULL) {
    if ((*link)->sandbox == sandbox) {
      drop(link);
    } else {
      link = &(*link)->next;
    }
  }
}

static void describe(const sublet_device *device, const void *state, sublet_json *json) {
  (void)state;
  sublet_json_open(json, "sensors", '[');
  for (size_t index = 0; index < sublet_sensor_count(device); index++) {
    const sublet_sensor *sensor = &device->boot->hardware.sensors[index];
    sublet_json_open(json, NULL, '{');
    sublet_json_text(json, "name", sensor->name);
    sublet_json_text(json, "unit", sensor->unit);
    if ((device->retained->failing_sensors & 1U << index) != 0) sublet_json_true(json, "failing");
    sublet_json_close(json, '}');
  }
  sublet_json_close(json, ']');
}

static const sublet_host_call CALLS[] = {
    {SUBLET_CALL_SENSOR_SUBSCRIBE, 1, serve_subscribe},
    {SUBLET_CALL_SENSOR_READ, 1, serve_read},
    {SUBLET_CALL_SENSOR_UNSUBSCRIBE, 0, serve_unsubscribe},
};

const sublet_service sublet_sensors_service = {
    .name = "sensors",
    .state_bytes = sizeof(sublet_sensors),
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
    .end_sandbox = end_sandbox,
    .tend = sublet_sensors_tend,
    .describe = describe,
};
