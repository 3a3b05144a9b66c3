/* The service: what tasks publish and log, and when it leaves the device. */
#include "messages.h"
#include "basic_calls.h"
#include "desired.h"
#include <string.h>

#define BATCH_INTERVAL_US SUBLET_SECOND_US
/* A task that is over its quota must not keep the radio as busy as one that is within it. */
#define NOTICE_INTERVAL_US SUBLET_MINUTE_US
/* The port does not say when the broker has confirmed, and a sleeper waits for that. */
#define SLEEPER_POLL_US (10 * SUBLET_US_PER_MS)

enum { USUAL_BYTES_PER_HOUR = 256 * 1024 };

static bool add(const sublet_request *request, sublet_entry *entry) {
  sublet_messages *messages = request->state;
  messages->is_idle = false;
  entry->at_us = sublet_now_us(request->device);
  const size_t slot = sublet_slot_of(request->device, request->task);
  return sublet_outbox_add(&messages->outboxes[slot], request->task, entry);
}

static int32_t publish(const sublet_request *request) {
  if (!sublet_may(request, "messages", NULL)) return SUBLET_DENIED;
  sublet_entry entry = {.payload = request->buffers[1]};
  if (!sublet_read_name(request->buffers[0], entry.topic, sizeof entry.topic)) {
    return SUBLET_INVALID;
  }
  if (entry.payload.size > SUBLET_MAX_PAYLOAD_BYTES) return SUBLET_TOO_LARGE;
  return add(request, &entry) ? 0 : SUBLET_FULL;
}

static sublet_call_outcome serve_publish(const sublet_request *request) {
  return sublet_answer(request, publish(request));
}

static sublet_call_outcome serve_log(const sublet_request *request) {
  char line[SUBLET_MAX_LOG_BYTES + 1];
  const uint32_t length = sublet_log_to_console(request, line);
  if (sublet_may(request, "messages", NULL)) {
    (void)add(request, &(sublet_entry){.payload = {(uint8_t *)line, length}});
  }
  return SUBLET_CALL_ANSWERED;
}

static void configure(sublet_device *device, void *state, const cJSON *desired) {
  sublet_messages *messages = state;
  const cJSON *entries = sublet_json_get(desired, "tasks");
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    const sublet_task *task = &device->scheduler.tasks[slot];
    if (task->state == SUBLET_TASK_FREE) continue;
    sublet_outbox *outbox = &messages->outboxes[slot];
    const cJSON *entry = sublet_desired_find(entries, "task", task->account->task);
    outbox->bytes_per_hour =
        sublet_json_get_whole(entry, "messageBytesPerHour", USUAL_BYTES_PER_HOUR);
    if (outbox->is_open) continue;

    outbox->is_open = true;
    outbox->quota_full_us = task->account->message_quota_full_us;
    outbox->dropped = task->account->dropped_messages;
    task->account->dropped_messages = 0;
    messages->is_idle = false;
  }
}

static void remove_task(sublet_device *device, void *state, sublet_task *task) {
  sublet_outbox *outbox = &((sublet_messages *)state)->outboxes[sublet_slot_of(device, task)];
  sublet_outbox_abandon(outbox);
  *outbox = (sublet_outbox){0};
}

static void settle(sublet_messages *messages) {
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_outbox_settle(&messages->outboxes[slot]);
  }
  messages->batch_id[0] = '\0';
  messages->sent_on[0] = '\0';
}

/* SUBLET_NEVER if there is nothing to send. */
static uint64_t batch_due_us(const sublet_messages *messages) {
  if (messages->batch_id[0] != '\0') return messages->next_batch_us;
  uint64_t due_us = SUBLET_NEVER;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    const sublet_outbox *outbox = &messages->outboxes[slot];
    if (outbox->size > 0) return messages->next_batch_us;
    if (outbox->dropped > 0) due_us = sublet_max(messages->next_batch_us, messages->next_notice_us);
  }
  return due_us;
}

static void send_batch(const sublet_device *device, sublet_messages *messages, uint64_t now_us) {
  if (messages->batch_id[0] == '\0') sublet_batch_open(device, messages);
  messages->next_batch_us = now_us + BATCH_INTERVAL_US;
  messages->next_notice_us = now_us + NOTICE_INTERVAL_US;
  if (!sublet_batch_publish(device, messages)) return;
  memcpy(messages->sent_on, device->link.connection_id, sizeof messages->sent_on);
}

/* Only a port with nothing else to send is given a batch, so at most one is ahead of a report. */
static uint64_t tend(sublet_device *device, void *state) {
  sublet_messages *messages = state;
  if (messages->is_idle || device->link.state != SUBLET_ONLINE) return SUBLET_NEVER;

  const uint64_t now_us = sublet_now_us(device);
  if (sublet_port_is_drained()) {
    if (strcmp(messages->sent_on, device->link.connection_id) == 0) {
      settle(messages);
      // The chores decide whether it may sleep now.
      if (device->wake.is_ending) device->chores_due_us = now_us;
    }
    const uint64_t due_us = batch_due_us(messages);
    messages->is_idle = due_us == SUBLET_NEVER;
    if (now_us < due_us) return due_us;
    send_batch(device, messages, now_us);
  }
  return now_us + (device->wake.is_ending ? SLEEPER_POLL_US : BATCH_INTERVAL_US / 10);
}

static bool has_unsent(const void *state) {
  const sublet_messages *messages = state;
  return batch_due_us(messages) <= messages->next_batch_us;
}

static void before_sleep(sublet_device *device, void *state) {
  sublet_messages *messages = state;
  // What the broker has yet to confirm has probably arrived, and must not be counted twice.
  if (messages->sent_on[0] != '\0') settle(messages);
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_outbox *outbox = &messages->outboxes[slot];
    if (!outbox->is_open) continue;
    sublet_outbox_abandon(outbox);
    sublet_account *account = device->scheduler.tasks[slot].account;
    account->message_quota_full_us = outbox->quota_full_us;
    account->dropped_messages = outbox->dropped;
  }
}

static void close_outboxes(void *state) {
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_outbox_abandon(&((sublet_messages *)state)->outboxes[slot]);
  }
}

static const sublet_host_call CALLS[] = {
    {SUBLET_CALL_PUBLISH, 2, serve_publish},
    {SUBLET_CALL_LOG, 1, serve_log},
};

const sublet_service sublet_messages_service = {
    .name = "messages",
    .state_bytes = sizeof(sublet_messages),
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
    .configure = configure,
    .remove_task = remove_task,
    .tend = tend,
    .has_unsent = has_unsent,
    .before_sleep = before_sleep,
    .close = close_outboxes,
};
