/* When a task is owed a receipt. What is owed is in retained memory, so it outlasts a sleep. */
#include "receipts.h"
#include "basics.h"
#include "events.h"
#include "json_reader.h"
#include "ledger.h"
#include "seal.h"

#define DAY_US (24 * SUBLET_HOUR_US)
/* Not at the stroke of midnight, when a whole fleet would report at once. */
#define REVIEW_INTERVAL_US (30 * SUBLET_SECOND_US)

typedef struct {
  /* Every live report from this one on has had receipts for these accounts. */
  uint64_t carried_accounts;
  uint64_t carried_since_seq;
  /* The latest report left some out, which the next one can take. */
  bool has_more;
  uint64_t review_due_us;
  sublet_final_receipts finals;
} receipts;

static uint64_t bit_of(size_t account) {
  return UINT64_C(1) << account;
}

/* Counts UTC months from March of the year 0, so that a leap day is the last of its year. */
static uint32_t month_of(uint64_t unix_ms) {
  enum { DAYS_BEFORE_1970 = 719468, DAYS_IN_400_YEARS = 146097 };
  const uint32_t days = (uint32_t)(unix_ms / (DAY_US / SUBLET_US_PER_MS)) + DAYS_BEFORE_1970;
  const uint32_t day = days % DAYS_IN_400_YEARS;
  const uint32_t leap_days = day / 1460 - day / 36524 + day / (DAYS_IN_400_YEARS - 1);
  const uint32_t year = (day - leap_days) / 365;
  const uint32_t day_of_year = day - (365 * year + year / 4 - year / 100);
  return (days / DAYS_IN_400_YEARS * 400 + year) * 12 + (5 * day_of_year + 2) / 153;
}

static uint64_t accounts_with_usage(const sublet_retained *retained) {
  uint64_t accounts = 0;
  for (size_t index = 0; index < SUBLET_MAX_COUNTERS; index++) {
    const sublet_counter *counter = &retained->counters[index];
    if (sublet_counter_has_run(counter)) accounts |= bit_of(counter->account);
  }
  return accounts;
}

/* Gives whether any of them has something to sign for. */
static bool owe(sublet_retained *retained, receipts *self, uint64_t accounts) {
  const uint64_t owed = accounts & accounts_with_usage(retained);
  retained->epoch.receipts.owed_accounts |= owed;
  // A receipt that is on its way is from before this.
  self->carried_accounts &= ~owed;
  return owed != 0;
}

/* Gives whether a day's end or a month's has just made receipts due. */
static bool review(sublet_retained *retained, receipts *self, uint64_t unix_ms) {
  sublet_receipt_debts *debts = &retained->epoch.receipts;
  const uint64_t elapsed_us = retained->now_us - retained->epoch.began_us;
  // The time of day may become known only after the month has turned.
  if (unix_ms > 0 && debts->month == 0) {
    debts->month = month_of(sublet_excess(unix_ms, elapsed_us / SUBLET_US_PER_MS));
  }
  const bool has_month_turned = unix_ms > 0 && month_of(unix_ms) != debts->month;
  if (!has_month_turned && elapsed_us < debts->round_elapsed_us + DAY_US) return false;

  if (has_month_turned) debts->month = month_of(unix_ms);
  debts->round_elapsed_us = elapsed_us;
  return owe(retained, self, debts->placed_accounts);
}

static void configure(sublet_device *device, void *state, const cJSON *desired) {
  receipts *self = state;
  sublet_retained *retained = device->retained;
  uint64_t placed = 0;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &device->scheduler.tasks[index];
    if (task->state == SUBLET_TASK_FREE) continue;
    placed |= bit_of((size_t)(task->account - retained->accounts));
  }
  // New desired state always brings a report.
  owe(retained, self, retained->epoch.receipts.placed_accounts & ~placed);
  retained->epoch.receipts.placed_accounts = placed;
  sublet_final_receipts_configure(device, &self->finals,
                                  sublet_json_get_whole(desired, "version", 0));
}

/* A sleeper's receipts wait for its next report: they never switch the radio on. */
static uint64_t tend(sublet_device *device, void *state) {
  receipts *self = state;
  sublet_retained *retained = device->retained;
  if (device->sleep_ms > 0 || retained->now_us < self->review_due_us) return SUBLET_NEVER;

  self->review_due_us = retained->now_us + REVIEW_INTERVAL_US;
  if (review(retained, self, sublet_port_unix_ms())) sublet_owe_report(device);
  sublet_seal(retained);
  return SUBLET_NEVER;
}

static bool add_receipt(sublet_receipt_list *list, size_t account) {
  const sublet_retained *retained = list->device->retained;
  const sublet_account *owner = &retained->accounts[account];
  if (!sublet_receipt_begin(list, owner->task, sublet_program_of(list->device, owner))) {
    return false;
  }

  for (size_t index = 0; index < SUBLET_MAX_COUNTERS; index++) {
    const sublet_counter *counter = &retained->counters[index];
    if (counter->account != account || !sublet_counter_has_run(counter)) continue;
    sublet_receipt_add_tier(list, counter->tier, counter->usage.ran_us / SUBLET_US_PER_MS,
                            counter->usage.turns, counter->usage.preemptions);
  }
  return sublet_receipt_sign(list);
}

static void add_to_report(sublet_device *device, void *state, uint64_t unix_ms, sublet_json *json) {
  receipts *self = state;
  sublet_retained *retained = device->retained;
  const sublet_epoch *epoch = &retained->epoch;
  review(retained, self, unix_ms);

  sublet_receipt_list list = {
      .device = device, .json = json, .epoch = epoch->id, .seq = epoch->seq, .unix_ms = unix_ms};
  uint64_t carried = 0;
  for (size_t account = 0; account < SUBLET_MAX_ACCOUNTS; account++) {
    if ((epoch->receipts.owed_accounts & bit_of(account)) == 0) continue;
    if (!add_receipt(&list, account)) break;
    carried |= bit_of(account);
  }
  sublet_receipt_list_close(&list);

  // After a failure to sign, the next ordinary report tries again.
  self->has_more = list.is_full && (carried != 0 || sublet_report_will_shrink(retained));
  if (carried == self->carried_accounts) return;
  self->carried_accounts = carried;
  self->carried_since_seq = epoch->seq;
  if (carried != 0) sublet_report_ask_answer(retained);
}

static void add_to_snapshot(sublet_device *device, void *state, const cJSON *snapshot,
                            sublet_json *json) {
  sublet_final_receipts_add(device, &((receipts *)state)->finals, snapshot, json);
}

static bool hear_answer(sublet_device *device, void *state, bool is_for_snapshot) {
  receipts *self = state;
  if (is_for_snapshot) return sublet_final_receipts_settle(device, &self->finals);

  sublet_epoch *epoch = &device->retained->epoch;
  if (self->carried_accounts != 0 && epoch->answered_seq < self->carried_since_seq) return false;
  epoch->receipts.owed_accounts &= ~self->carried_accounts;
  self->carried_accounts = 0;
  const bool has_more = self->has_more;
  self->has_more = false;
  return has_more;
}

const sublet_service sublet_receipts_service = {
    .name = "receipts",
    .state_bytes = sizeof(receipts),
    .configure = configure,
    .tend = tend,
    .add_to_report = add_to_report,
    .add_to_snapshot = add_to_snapshot,
    .hear_answer = hear_answer,
};
