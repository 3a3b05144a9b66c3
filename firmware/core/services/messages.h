/* What the parts of the messages service share. */
#ifndef SUBLET_MESSAGES_H
#define SUBLET_MESSAGES_H

#include "basics.h"
#include "json_writer.h"
#include "sublet/service.h"

enum {
  SUBLET_MAX_PAYLOAD_BYTES = 512,
  /* Each task has its own, so that none can crowd out another. */
  SUBLET_OUTBOX_BYTES = 2048,
  /* With this much in a port's queue, there is still room for a report. */
  SUBLET_MAX_BATCH_BYTES = 6 * 1024,
};

/* A message, or with an empty topic a line of the log. */
typedef struct {
  uint64_t at_us;
  char topic[SUBLET_NAME_SIZE];
  sublet_bytes payload;
} sublet_entry;

typedef struct {
  /* Whether the quota and the count of drops have been taken over from before a deep sleep. */
  bool is_open;
  uint64_t bytes_per_hour;
  /* The token bucket as one number: when it will be full again. */
  uint64_t quota_full_us;
  uint32_t dropped;

  /* Packed entries, oldest first. From the heap, and NULL while there are none. */
  uint8_t *bytes;
  size_t size;
  /* What the open batch holds. It stays here until the broker has confirmed it. */
  size_t batched_size;
  uint32_t batched_drops;
} sublet_outbox;

typedef struct {
  sublet_outbox outboxes[SUBLET_MAX_TASKS];
  /* No outbox has anything, so that an idle service costs a step next to nothing. */
  bool is_idle;
  /* Empty unless a batch is open. */
  char batch_id[SUBLET_EPOCH_SIZE];
  /* The connection that it was last sent on. */
  char sent_on[SUBLET_EPOCH_SIZE];
  /* The slot that goes first in the next batch. */
  size_t cursor;
  uint64_t next_batch_us;
  /* The same, for one that would only tell of drops. */
  uint64_t next_notice_us;
} sublet_messages;

/* False, and counted as a drop, if the outbox or the quota has no room. */
bool sublet_outbox_add(sublet_outbox *outbox, sublet_task *task, const sublet_entry *entry);

/* Reads the entry at `offset`, and gives the next one's. */
size_t sublet_outbox_read(const sublet_outbox *outbox, size_t offset, sublet_entry *entry);

/* Forgets what the open batch holds. */
void sublet_outbox_settle(sublet_outbox *outbox);

/* Counts every entry as a drop, and gives its cost back to the quota. */
void sublet_outbox_abandon(sublet_outbox *outbox);

/* Opens a batch, taking from each outbox in turn. */
void sublet_batch_open(const sublet_device *device, sublet_messages *messages);

/* False if the heap or the port had no room. */
bool sublet_batch_publish(const sublet_device *device, const sublet_messages *messages);

#endif
