/* One task's entries that wait to be sent, and its quota. */
#include "messages.h"
#include <string.h>

enum { ENTRY_COST_BYTES = 32 };

/* The topic and the payload follow it. */
typedef struct {
  uint64_t at_us;
  uint32_t topic_size;
  uint32_t payload_size;
} header;

/* How long the quota takes to earn the entry back. */
static uint64_t cost_us(const sublet_outbox *outbox, const sublet_entry *entry) {
  if (outbox->bytes_per_hour == 0) return SUBLET_HOUR_US + 1;
  return (entry->payload.size + ENTRY_COST_BYTES) * SUBLET_HOUR_US / outbox->bytes_per_hour;
}

static void count_drop(sublet_outbox *outbox) {
  if (outbox->dropped < INT32_MAX) outbox->dropped++;
}

static void append(sublet_outbox *outbox, const void *bytes, size_t size) {
  memcpy(outbox->bytes + outbox->size, bytes, size);
  outbox->size += size;
}

bool sublet_outbox_add(sublet_outbox *outbox, sublet_task *task, const sublet_entry *entry) {
  const header head = {entry->at_us, (uint32_t)strlen(entry->topic), entry->payload.size};
  const size_t size = sizeof head + head.topic_size + head.payload_size;
  const uint64_t full_us = sublet_max(outbox->quota_full_us, entry->at_us) + cost_us(outbox, entry);
  const bool fits =
      full_us <= entry->at_us + SUBLET_HOUR_US && outbox->size + size <= SUBLET_OUTBOX_BYTES;
  if (fits && outbox->bytes == NULL) outbox->bytes = sublet_allocate_for(task, SUBLET_OUTBOX_BYTES);
  if (!fits || outbox->bytes == NULL) {
    count_drop(outbox);
    return false;
  }

  outbox->quota_full_us = full_us;
  append(outbox, &head, sizeof head);
  append(outbox, entry->topic, head.topic_size);
  append(outbox, entry->payload.bytes, head.payload_size);
  return true;
}

size_t sublet_outbox_read(const sublet_outbox *outbox, size_t offset, sublet_entry *entry) {
  header head;
  memcpy(&head, outbox->bytes + offset, sizeof head);
  uint8_t *topic = outbox->bytes + offset + sizeof head;
  *entry = (sublet_entry){
      .at_us = head.at_us,
      .payload = {topic + head.topic_size, head.payload_size},
  };
  memcpy(entry->topic, topic, head.topic_size);
  return offset + sizeof head + head.topic_size + head.payload_size;
}

static void remove_oldest(sublet_outbox *outbox, size_t size) {
  if (outbox->bytes == NULL) return;
  outbox->size -= size;
  memmove(outbox->bytes, outbox->bytes + size, outbox->size);
  sublet_wipe(outbox->bytes + outbox->size, size);
  if (outbox->size > 0) return;
  sublet_release(outbox->bytes);
  outbox->bytes = NULL;
}

void sublet_outbox_settle(sublet_outbox *outbox) {
  remove_oldest(outbox, outbox->batched_size);
  outbox->dropped -= outbox->batched_drops;
  outbox->batched_size = 0;
  outbox->batched_drops = 0;
}

void sublet_outbox_abandon(sublet_outbox *outbox) {
  for (size_t offset = 0; offset < outbox->size;) {
    sublet_entry entry;
    offset = sublet_outbox_read(outbox, offset, &entry);
    outbox->quota_full_us = sublet_excess(outbox->quota_full_us, cost_us(outbox, &entry));
    count_drop(outbox);
  }
  remove_oldest(outbox, outbox->size);
  outbox->batched_size = 0;
  outbox->batched_drops = 0;
}
