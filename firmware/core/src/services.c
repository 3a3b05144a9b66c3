#include "services.h"
#include "basics.h"
#include <stdlib.h>
#include <string.h>

void sublet_services_start(sublet_device *device) {
  const sublet_service *const *listed = device->boot->services;
  size_t count = 0;
  for (; listed != NULL && *listed != NULL && count < SUBLET_MAX_SERVICES; listed++) {
    void *state = calloc(1, sublet_max((*listed)->state_bytes, 1));
    if (state != NULL) device->services[count++] = (sublet_running_service){*listed, state};
  }
}

void *sublet_service_state(const sublet_device *device, const char *name) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (strcmp(running->service->name, name) == 0) return running->state;
  }
  return NULL;
}

void sublet_services_configure(sublet_device *device, const struct cJSON *desired) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->configure) running->service->configure(device, running->state, desired);
  }
}

void sublet_services_end_sandbox(sublet_device *device, sublet_task *task,
                                 const sublet_sandbox *sandbox) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    const sublet_service *service = running->service;
    if (service->end_sandbox) service->end_sandbox(device, running->state, task, sandbox);
  }
}

void sublet_services_remove_task(sublet_device *device, sublet_task *task) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->remove_task) running->service->remove_task(device, running->state, task);
  }
}

uint64_t sublet_services_tend(sublet_device *device) {
  uint64_t due_us = SUBLET_NEVER;
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->tend == NULL) continue;
    due_us = sublet_min(due_us, running->service->tend(device, running->state));
  }
  return due_us;
}

bool sublet_services_have_unsent(const sublet_device *device) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->has_unsent && running->service->has_unsent(running->state)) return true;
  }
  return false;
}

void sublet_services_before_sleep(sublet_device *device) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->before_sleep) running->service->before_sleep(device, running->state);
  }
}

void sublet_services_describe(const sublet_device *device, sublet_json *json) {
  sublet_json_open(json, "services", '[');
  SUBLET_FOR_EACH_SERVICE(running, device) {
    sublet_json_text(json, NULL, running->service->name);
  }
  sublet_json_close(json, ']');

  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->describe == NULL) continue;
    const size_t size_before = json->size;
    running->service->describe(device, running->state, json);
    // Usage matters more, and tenants decide how much there is to describe.
    if (json->text == NULL || json->size <= SUBLET_FULL_REPORT_BYTES) continue;
    json->size = size_before;
    json->text[size_before] = '\0';
  }
}

void sublet_services_add_to_report(sublet_device *device, uint64_t unix_ms, sublet_json *json) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    const sublet_service *service = running->service;
    if (service->add_to_report) service->add_to_report(device, running->state, unix_ms, json);
  }
}

void sublet_services_add_to_snapshot(sublet_device *device, const struct cJSON *snapshot,
                                     sublet_json *json) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    const sublet_service *service = running->service;
    if (service->add_to_snapshot) service->add_to_snapshot(device, running->state, snapshot, json);
  }
}

bool sublet_services_hear_answer(sublet_device *device, bool is_for_snapshot) {
  bool has_more = false;
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->hear_answer == NULL) continue;
    has_more |= running->service->hear_answer(device, running->state, is_for_snapshot);
  }
  return has_more;
}

void sublet_services_close(sublet_device *device) {
  SUBLET_FOR_EACH_SERVICE(running, device) {
    if (running->service->close) running->service->close(running->state);
    free(running->state);
  }
  device->services[0].service = NULL;
}

size_t sublet_slot_of(const sublet_device *device, const sublet_task *task) {
  return (size_t)(task - device->scheduler.tasks);
}

sublet_task *sublet_task_named(sublet_device *device, const char *id) {
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &device->scheduler.tasks[index];
    if (task->state != SUBLET_TASK_FREE && strcmp(task->account->task, id) == 0) return task;
  }
  return NULL;
}
