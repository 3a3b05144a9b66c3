#include "signed.h"
#include "image.h"
#include <stdio.h>

fake_signed signed_by_device;

static void keep(const cJSON *report, size_t size) {
  if (size > signed_by_device.largest_report_bytes) signed_by_device.largest_report_bytes = size;
  if (!cJSON_HasObjectItem(report, "receipts") && !cJSON_HasObjectItem(report, "attestation")) {
    return;
  }
  assert_true(cJSON_HasObjectItem(report, "ack"));
  cJSON_AddItemToArray(signed_by_device.reports, cJSON_Duplicate(report, true));
}

int signed_open(void **state) {
  world_open(state);
  // As tests/firmware/core.test.ts expects.
  world.boot.device_id = "bench-1";
  crypto = (fake_crypto){0};
  running_image = (fake_image){0};
  sublet_port_random(running_image.bytes, sizeof running_image.bytes);
  signed_by_device = (fake_signed){.reports = cJSON_CreateArray()};
  server.watch_report = keep;
  return 0;
}

int signed_close(void **state) {
  cJSON_Delete(signed_by_device.reports);
  return world_close(state);
}

static bool has_receipt(const cJSON *report, const char *task) {
  return entry_of(cJSON_GetObjectItem(report, "receipts"), task) != NULL;
}

unsigned receipt_count(const char *task) {
  const cJSON *report = NULL;
  unsigned count = 0;
  cJSON_ArrayForEach(report, signed_by_device.reports) {
    if (has_receipt(report, task)) count++;
  }
  return count;
}

const cJSON *last_receipted(const char *task) {
  const cJSON *report = NULL;
  const cJSON *last = NULL;
  cJSON_ArrayForEach(report, signed_by_device.reports) {
    if (has_receipt(report, task)) last = report;
  }
  return last;
}

uint64_t proven_ticks(const char *task) {
  cJSON *highest_by_epoch = cJSON_CreateObject();
  const cJSON *report = NULL;
  uint64_t total = 0;
  cJSON_ArrayForEach(report, signed_by_device.reports) {
    const char *epoch = text_in(report, "epoch");
    const uint64_t before = number_in(highest_by_epoch, epoch);
    const uint64_t ticks = ticks_in(report, task, NULL);
    if (!has_receipt(report, task) || ticks <= before) continue;
    total += ticks - before;
    cJSON_DeleteItemFromObject(highest_by_epoch, epoch);
    cJSON_AddNumberToObject(highest_by_epoch, epoch, (double)ticks);
  }
  cJSON_Delete(highest_by_epoch);
  return total;
}

unsigned answer_count(void) {
  const cJSON *report = NULL;
  unsigned count = 0;
  cJSON_ArrayForEach(report, signed_by_device.reports) {
    if (cJSON_HasObjectItem(report, "attestation")) count++;
  }
  return count;
}

const cJSON *last_answer(void) {
  const cJSON *report = NULL;
  const cJSON *last = NULL;
  cJSON_ArrayForEach(report, signed_by_device.reports) {
    const cJSON *answer = cJSON_GetObjectItem(report, "attestation");
    if (answer != NULL) last = answer;
  }
  return last;
}

const char *long_name(unsigned number) {
  static char name[SUBLET_ID_SIZE];
  (void)snprintf(name, sizeof name, "%064u", number);
  return name;
}

const char *long_tasks(const char *program, unsigned tier_number) {
  static char tasks[SUBLET_MAX_TASKS * 256];
  size_t size = 0;
  for (unsigned number = 0; number < SUBLET_MAX_TASKS; number++) {
    // Half keep their tier, so that one change fills the epoch's counters exactly.
    size += (size_t)snprintf(tasks + size, sizeof tasks - size, TASK("%s", "%064u", "%s") ",",
                             long_name(number), number % 2 == 0 ? tier_number : 0, program);
  }
  tasks[size - 1] = '\0';
  return tasks;
}
