/*
 * What survives deep sleep and a panic, but not a power cut. It holds no pointer, and is trusted
 * only by the image that wrote it, so its layout is free to change between images.
 * Times are device time: microseconds since the last power cut, sleep included.
 */
#ifndef SUBLET_RETAINED_H
#define SUBLET_RETAINED_H

#include "sublet/limits.h"
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  uint64_t ran_us;
  uint64_t preempted_us;
  uint64_t turns;
  uint64_t preemptions;
} sublet_usage;

/* The device's own ban of a task. */
typedef struct {
  /* In the past, this is where good behaviour is counted from. */
  uint64_t until_us;
  /* Lets the ban run on while the power is off. Zero if the time of day was unknown. */
  uint64_t until_unix_ms;
  uint8_t strikes;
  /* The latest strike was for a flood of calls, not a crash. */
  bool is_for_flood;
} sublet_ban;

typedef struct {
  uint8_t size;
  uint8_t bytes[SUBLET_MAX_KEPT_BYTES];
} sublet_kept;

/* What is remembered of a task, also for a while after its removal. */
typedef struct {
  /* Empty in a free account. */
  char task[SUBLET_ID_SIZE];
  char program[SUBLET_PROGRAM_ID_SIZE];
  sublet_kept kept;
  /* The server has been told. Telling it at each wake would switch the radio on each time. */
  bool has_refused_secrets;
  sublet_ban ban;
  uint64_t lead;
  uint64_t wake_at_us;
  uint64_t wear_paid_at_us;
  /* The messages service's, as they were at the last deep sleep. */
  uint64_t message_quota_full_us;
  uint32_t dropped_messages;
} sublet_account;

/* One task's usage in one tier, since the epoch began. */
typedef struct {
  /* Empty in a free counter. */
  char tier[SUBLET_ID_SIZE];
  uint8_t account;
  sublet_usage usage;
} sublet_counter;

typedef struct {
  uint64_t at_us;
  /* Every report from this one on carries the event, so an answer to any of them settles it. */
  uint64_t first_seq;
  uint32_t id;
  uint8_t kind;
  uint8_t detail;
  uint8_t account;
} sublet_event;

/* The receipts service's. A set of accounts has a bit for each. */
typedef struct {
  uint64_t placed_accounts;
  uint64_t owed_accounts;
  /* How far into the epoch all placed tasks were last owed one, and the UTC month, or zero. */
  uint64_t round_elapsed_us;
  uint32_t month;
} sublet_receipt_debts;

typedef struct {
  char id[SUBLET_EPOCH_SIZE];
  /* The epoch before. Empty unless the same image began it. */
  char previous_id[SUBLET_EPOCH_SIZE];
  uint64_t began_us;
  uint64_t seq;
  uint64_t answered_seq;
  /* The device asks for answers until it has one for this report or a later one. */
  uint64_t owed_seq;
  /* The same, for sending the inventory. */
  uint64_t inventory_seq;
  uint64_t wake_cycles;
  uint64_t slept_us;
  sublet_receipt_debts receipts;
  uint32_t last_event_id;
  /* SUBLET_MAX_SNAPSHOTS until the epoch's first snapshot. */
  uint8_t snapshot_slot;
  bool has_unsaved_usage;
} sublet_epoch;

typedef struct {
  uint32_t layout;
  uint64_t now_us;
  sublet_epoch epoch;
  sublet_account accounts[SUBLET_MAX_ACCOUNTS];
  sublet_counter counters[SUBLET_MAX_COUNTERS];
  sublet_event events[SUBLET_MAX_EVENTS];
  uint8_t event_count;

  uint8_t reset;
  uint32_t deadline_misses;
  uint32_t link_failures;
  /* A bit for each slot that holds an ended epoch's snapshot. */
  uint32_t ended_snapshots;
  uint64_t snapshot_due_us;
  uint64_t report_due_us;
  /* A bit for each sensor whose last reading failed, and when the next event may tell of one. */
  uint32_t failing_sensors;
  uint64_t sensor_event_due_us;
  /* The bits have changed, and the inventory is not yet owed for that. */
  bool has_sensor_news;
  /* The challenge whose answer the server has. */
  char answered_nonce[SUBLET_CHALLENGE_SIZE];
  uint64_t signing_paused_until_us;

  /* Of everything above. */
  uint32_t crc;
  /* The account whose code is running, if any. It changes too often to be under the CRC. */
  volatile uint8_t running;
} sublet_retained;

#endif
