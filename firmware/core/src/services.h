/* Tells the image's services what happens on the device. */
#ifndef SUBLET_SERVICES_H
#define SUBLET_SERVICES_H

#include "json_writer.h"
#include "sublet/service.h"

// NOLINTBEGIN(bugprone-macro-parentheses): `running` is the name of a variable.
#define SUBLET_FOR_EACH_SERVICE(running, device)                                                   \
  for (const sublet_running_service *running = (device)->services; running->service != NULL;       \
       running++)
// NOLINTEND(bugprone-macro-parentheses)

/* One whose state does not fit the heap is left out, as the inventory then shows. */
void sublet_services_start(sublet_device *device);

/* NULL if the image lacks the service. */
void *sublet_service_state(const sublet_device *device, const char *name);

void sublet_services_configure(sublet_device *device, const struct cJSON *desired);
void sublet_services_end_sandbox(sublet_device *device, sublet_task *task,
                                 const sublet_sandbox *sandbox);
void sublet_services_remove_task(sublet_device *device, sublet_task *task);

/* Gives when one of them is next due. */
uint64_t sublet_services_tend(sublet_device *device);

bool sublet_services_have_unsent(const sublet_device *device);
void sublet_services_before_sleep(sublet_device *device);

void sublet_services_describe(const sublet_device *device, sublet_json *json);
void sublet_services_add_to_report(sublet_device *device, uint64_t unix_ms, sublet_json *json);
void sublet_services_add_to_snapshot(sublet_device *device, const struct cJSON *snapshot,
                                     sublet_json *json);

/* Gives whether one of them has more to add. */
bool sublet_services_hear_answer(sublet_device *device, bool is_for_snapshot);

void sublet_services_close(sublet_device *device);

#endif
