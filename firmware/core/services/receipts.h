/* Signed totals, one receipt for each task, in live reports and in ended epochs' snapshots. */
#ifndef SUBLET_RECEIPTS_H
#define SUBLET_RECEIPTS_H

#include "statements.h"

/* The `receipts` of one report, while they are written. */
typedef struct {
  sublet_device *device;
  sublet_json *json;
  const char *epoch;
  uint64_t seq;
  uint64_t unix_ms;

  /* The rest starts as zeros. */
  unsigned count;
  uint64_t began_us;
  /* A receipt was left for another report, for lack of room or of time. */
  bool is_full;
  /* The one that is being written. `program` is empty if it is unknown. */
  sublet_statement statement;
  const char *task;
  char program[SUBLET_SHA256_HEX_SIZE];
} sublet_receipt_list;

/* False if the list is full. Otherwise add each tier, and then sign. `program` may be NULL. */
bool sublet_receipt_begin(sublet_receipt_list *list, const char *task,
                          const sublet_program *program);
void sublet_receipt_add_tier(sublet_receipt_list *list, const char *tier, uint64_t ticks,
                             uint64_t slices, uint64_t preemptions);
/* If this fails, the report is as it was. */
bool sublet_receipt_sign(sublet_receipt_list *list);
void sublet_receipt_list_close(sublet_receipt_list *list);

/* The account's latest program, or NULL. */
const sublet_program *sublet_program_of(const sublet_device *device, const sublet_account *account);

/* A snapshot whose receipts do not fit in one report is sent again with the next of them. */
typedef struct {
  char epoch[SUBLET_EPOCH_SIZE];
  /* How many of its entries are done with. */
  uint8_t done_count;
  /* Its reports that may yet be answered, and how many of those were of earlier parts. */
  uint8_t unanswered_count;
  uint8_t earlier_count;
} sublet_final_progress;

typedef struct {
  sublet_final_progress slots[SUBLET_MAX_SNAPSHOTS];
  /* Where the one that was sent last stopped, or zero if it left nothing. */
  uint8_t stopped_at;
  /* Each account's program, and the earliest desired state under which it is known to have it. */
  struct {
    const sublet_program *program;
    uint64_t since_version;
  } accounts[SUBLET_MAX_ACCOUNTS];
} sublet_final_receipts;

void sublet_final_receipts_configure(const sublet_device *device, sublet_final_receipts *finals,
                                     uint64_t version);
void sublet_final_receipts_add(sublet_device *device, sublet_final_receipts *finals,
                               const struct cJSON *snapshot, sublet_json *json);
/* Whether the snapshot that was just answered has receipts left. */
bool sublet_final_receipts_settle(const sublet_device *device, sublet_final_receipts *finals);

#endif
