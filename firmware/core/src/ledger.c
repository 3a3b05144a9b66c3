#include "ledger.h"
#include "basics.h"
#include <string.h>

sublet_account *sublet_ledger_account(sublet_retained *retained, const char *task) {
  sublet_account *vacant = NULL;
  for (size_t index = 0; index < SUBLET_MAX_ACCOUNTS; index++) {
    sublet_account *account = &retained->accounts[index];
    if (strcmp(account->task, task) == 0) return account;
    if (vacant == NULL && account->task[0] == '\0') vacant = account;
  }
  if (vacant != NULL) sublet_copy_text(vacant->task, sizeof vacant->task, task);
  return vacant;
}

sublet_counter *sublet_ledger_counter(sublet_retained *retained, const sublet_account *account,
                                      const char *tier) {
  const uint8_t owner = (uint8_t)(account - retained->accounts);
  sublet_counter *vacant = NULL;
  for (size_t index = 0; index < SUBLET_MAX_COUNTERS; index++) {
    sublet_counter *counter = &retained->counters[index];
    if (counter->account == owner && strcmp(counter->tier, tier) == 0) return counter;
    if (vacant == NULL && counter->tier[0] == '\0') vacant = counter;
  }
  if (vacant == NULL) return NULL;
  sublet_copy_text(vacant->tier, sizeof vacant->tier, tier);
  vacant->account = owner;
  return vacant;
}

static void book_task(sublet_epoch *epoch, sublet_task *task) {
  sublet_usage *total = &task->counter->usage;
  total->ran_us += task->unbooked.ran_us;
  total->preempted_us += task->unbooked.preempted_us;
  total->turns += task->unbooked.turns;
  total->preemptions += task->unbooked.preemptions;
  if (task->unbooked.ran_us > 0) epoch->has_unsaved_usage = true;
  task->unbooked = (sublet_usage){0};

  task->account->kept = task->kept;
  task->account->lead = task->lead;
  task->account->wear_paid_at_us = task->wear_paid_at_us;
  // After a reset the program starts afresh, and nothing would end its wait.
  task->account->wake_at_us = task->waiting != NULL ? 0 : task->wake_at_us;
}

void sublet_ledger_book(sublet_device *device) {
  sublet_retained *retained = device->retained;
  retained->now_us = sublet_now_us(device);
  retained->deadline_misses += device->scheduler.unbooked_misses;
  device->scheduler.unbooked_misses = 0;

  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    sublet_task *task = &device->scheduler.tasks[index];
    if (task->state != SUBLET_TASK_FREE) book_task(&retained->epoch, task);
  }
}

static bool is_in_use(const sublet_scheduler *scheduler, const void *record) {
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &scheduler->tasks[index];
    if (task->account == record || task->counter == record) return true;
  }
  return false;
}

/* A removed task keeps its strikes, so that placing it again is no pardon, while there is room. */
static void free_accounts(sublet_device *device) {
  sublet_account *mildest = NULL;
  bool has_freed = false;
  for (size_t index = 0; index < SUBLET_MAX_ACCOUNTS; index++) {
    sublet_account *account = &device->retained->accounts[index];
    if (is_in_use(&device->scheduler, account)) continue;
    if (account->ban.strikes == 0) {
      memset(account, 0, sizeof *account);
      has_freed = true;
    } else if (mildest == NULL || account->ban.until_us < mildest->ban.until_us) {
      mildest = account;
    }
  }
  if (!has_freed && mildest != NULL) memset(mildest, 0, sizeof *mildest);
}

void sublet_ledger_clear(sublet_device *device) {
  for (size_t index = 0; index < SUBLET_MAX_COUNTERS; index++) {
    sublet_counter *counter = &device->retained->counters[index];
    if (is_in_use(&device->scheduler, counter)) {
      counter->usage = (sublet_usage){.ran_us = counter->usage.ran_us % SUBLET_US_PER_MS};
    } else {
      memset(counter, 0, sizeof *counter);
    }
  }
  free_accounts(device);
}
