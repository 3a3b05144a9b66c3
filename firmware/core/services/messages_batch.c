/* One message on the `data` topic. It is written anew for each try, so that its ages are right. */
#include "messages.h"
#include <stdlib.h>
#include <string.h>

enum {
  MAX_ENTRIES = 64,
  /* The most JSON that each takes, apart from task, topic and payload. */
  FRAME_BYTES = 64,
  ENTRY_BYTES = 80,
  DROP_BYTES = 32,
};

#define BASE64_SIZE(size) (((size) + 2) / 3 * 4)

_Static_assert(FRAME_BYTES + SUBLET_MAX_TASKS * (DROP_BYTES + SUBLET_ID_SIZE) + ENTRY_BYTES +
                       SUBLET_ID_SIZE + SUBLET_NAME_SIZE + BASE64_SIZE(SUBLET_MAX_PAYLOAD_BYTES) <=
                   SUBLET_MAX_BATCH_BYTES,
               "a batch must hold every task's drops and the largest entry");

static const char *task_in(const sublet_device *device, size_t slot) {
  return device->scheduler.tasks[slot].account->task;
}

void sublet_batch_open(const sublet_device *device, sublet_messages *messages) {
  sublet_random_id(messages->batch_id);
  messages->sent_on[0] = '\0';
  size_t size = FRAME_BYTES;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    sublet_outbox *outbox = &messages->outboxes[slot];
    outbox->batched_drops = outbox->dropped;
    if (outbox->dropped > 0) size += DROP_BYTES + strlen(task_in(device, slot));
  }

  size_t count = 0;
  size_t passed_over = 0;
  while (count < MAX_ENTRIES && passed_over < SUBLET_MAX_TASKS) {
    passed_over++;
    sublet_outbox *outbox = &messages->outboxes[messages->cursor];
    if (outbox->batched_size < outbox->size) {
      sublet_entry entry;
      const size_t end = sublet_outbox_read(outbox, outbox->batched_size, &entry);
      size += ENTRY_BYTES + strlen(task_in(device, messages->cursor)) + strlen(entry.topic) +
              BASE64_SIZE((size_t)entry.payload.size);
      // The cursor stays, so that small entries cannot keep a large one out for ever.
      if (size > SUBLET_MAX_BATCH_BYTES) return;
      outbox->batched_size = end;
      count++;
      passed_over = 0;
    }
    messages->cursor = (messages->cursor + 1) % SUBLET_MAX_TASKS;
  }
}

static void write_base64(sublet_json *json, const char *name, sublet_bytes data) {
  static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  char text[BASE64_SIZE(SUBLET_MAX_PAYLOAD_BYTES) + 1];
  size_t length = 0;
  for (size_t start = 0; start < data.size; start += 3) {
    const size_t count = (size_t)sublet_min(data.size - start, 3);
    uint32_t bits = 0;
    for (size_t index = 0; index < count; index++) {
      bits |= (uint32_t)data.bytes[start + index] << (16 - 8 * index);
    }
    for (size_t index = 0; index < 4; index++) {
      text[length++] = (char)(index <= count ? DIGITS[bits >> (18 - 6 * index) & 0x3FU] : '=');
    }
  }
  text[length] = '\0';
  sublet_json_text(json, name, text);
}

static void write_entries(const sublet_device *device, const sublet_messages *messages,
                          sublet_json *json) {
  const uint64_t now_us = sublet_now_us(device);
  sublet_json_open(json, "entries", '[');
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    const sublet_outbox *outbox = &messages->outboxes[slot];
    for (size_t offset = 0; offset < outbox->batched_size;) {
      sublet_entry entry;
      offset = sublet_outbox_read(outbox, offset, &entry);
      const bool is_log = entry.topic[0] == '\0';
      sublet_json_open(json, NULL, '{');
      sublet_json_text(json, "task", task_in(device, slot));
      sublet_json_text(json, "kind", is_log ? "log" : "message");
      if (!is_log) sublet_json_text(json, "topic", entry.topic);
      sublet_json_whole(json, "ageMs", (now_us - entry.at_us) / SUBLET_US_PER_MS);
      write_base64(json, "payload", entry.payload);
      sublet_json_close(json, '}');
    }
  }
  sublet_json_close(json, ']');
}

static void write_drops(const sublet_device *device, const sublet_messages *messages,
                        sublet_json *json) {
  bool has_begun = false;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    if (messages->outboxes[slot].batched_drops == 0) continue;
    if (!has_begun) sublet_json_open(json, "dropped", '[');
    has_begun = true;
    sublet_json_open(json, NULL, '{');
    sublet_json_text(json, "task", task_in(device, slot));
    sublet_json_whole(json, "count", messages->outboxes[slot].batched_drops);
    sublet_json_close(json, '}');
  }
  if (has_begun) sublet_json_close(json, ']');
}

bool sublet_batch_publish(const sublet_device *device, const sublet_messages *messages) {
  // All at once, as growing it would leave copies that cannot be wiped.
  sublet_json json = {.text = malloc(SUBLET_MAX_BATCH_BYTES), .capacity = SUBLET_MAX_BATCH_BYTES};
  if (json.text == NULL) return false;
  sublet_json_open(&json, NULL, '{');
  sublet_json_text(&json, "id", messages->batch_id);
  write_entries(device, messages, &json);
  write_drops(device, messages, &json);
  sublet_json_close(&json, '}');
  if (json.text == NULL) return false;

  const bool is_sent = sublet_port_publish(SUBLET_CHANNEL_DATA, json.text, json.size);
  sublet_wipe_and_free(json.text, json.size);
  return is_sent;
}
