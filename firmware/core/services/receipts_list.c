#include "basics.h"
#include "receipts.h"

/* No task runs while the device signs, so one report begins no signature after this long. */
#define SIGNING_BUDGET_US (250 * SUBLET_US_PER_MS)

enum {
  RECEIPT_BYTES = sizeof ",\"receipts\":[{\"task\":\"\",\"program\":\"\",\"signature\":\"\"}]" +
                  SUBLET_ID_SIZE + SUBLET_SHA256_HEX_SIZE + SUBLET_SIGNATURE_HEX_SIZE,
};

static bool has_deadline_task(const sublet_scheduler *scheduler) {
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &scheduler->tasks[index];
    if (task->state == SUBLET_TASK_READY && task->tier.kind == SUBLET_TIER_DEADLINE) return true;
  }
  return false;
}

static bool has_time_for_another(const sublet_receipt_list *list) {
  return !has_deadline_task(&list->device->scheduler) &&
         sublet_now_us(list->device) < list->began_us + SIGNING_BUDGET_US;
}

bool sublet_receipt_begin(sublet_receipt_list *list, const char *task,
                          const sublet_program *program) {
  if (list->count == 0) list->began_us = sublet_now_us(list->device);
  const bool has_time = list->count == 0 || has_time_for_another(list);
  list->is_full = !has_time || !sublet_report_reserve(list->json, RECEIPT_BYTES);
  if (list->is_full) return false;

  list->task = task;
  list->program[0] = '\0';
  if (program != NULL) sublet_write_hex(program->sha256, sizeof program->sha256, list->program);

  sublet_statement *statement = &list->statement;
  *statement = sublet_statement_begin(list->device, "sublet receipt 1");
  sublet_statement_line(statement, "epoch");
  sublet_statement_word(statement, list->epoch);
  sublet_statement_line(statement, "seq");
  sublet_statement_whole(statement, list->seq);
  sublet_statement_line(statement, "time");
  sublet_statement_whole(statement, list->unix_ms);
  sublet_statement_line(statement, "task");
  sublet_statement_word(statement, task);
  sublet_statement_line(statement, "program");
  sublet_statement_word(statement, program != NULL ? list->program : "unknown");
  return true;
}

void sublet_receipt_add_tier(sublet_receipt_list *list, const char *tier, uint64_t ticks,
                             uint64_t slices, uint64_t preemptions) {
  sublet_statement_line(&list->statement, "tier");
  sublet_statement_word(&list->statement, tier);
  sublet_statement_whole(&list->statement, ticks);
  sublet_statement_whole(&list->statement, slices);
  sublet_statement_whole(&list->statement, preemptions);
}

bool sublet_receipt_sign(sublet_receipt_list *list) {
  char signature[SUBLET_SIGNATURE_HEX_SIZE];
  if (!sublet_statement_sign(list->device, &list->statement, signature)) return false;

  sublet_json *json = list->json;
  if (list->count++ == 0) sublet_json_open(json, "receipts", '[');
  sublet_json_open(json, NULL, '{');
  sublet_json_text(json, "task", list->task);
  if (list->program[0] != '\0') sublet_json_text(json, "program", list->program);
  sublet_json_text(json, "signature", signature);
  sublet_json_close(json, '}');
  return true;
}

void sublet_receipt_list_close(sublet_receipt_list *list) {
  if (list->count > 0) sublet_json_close(list->json, ']');
}

const sublet_program *sublet_program_of(const sublet_device *device,
                                        const sublet_account *account) {
  const sublet_image *image = &device->boot->image;
  for (size_t index = 0; index < image->program_count; index++) {
    if (strcmp(image->programs[index].id, account->program) == 0) return &image->programs[index];
  }
  return NULL;
}
