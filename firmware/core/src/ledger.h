/* Accounts and counters in retained memory. */
#ifndef SUBLET_LEDGER_H
#define SUBLET_LEDGER_H

#include "basics.h"

/* Whether reports list it. */
static inline bool sublet_counter_has_run(const sublet_counter *counter) {
  return counter->usage.turns > 0 || counter->usage.ran_us >= SUBLET_US_PER_MS;
}

/* Each finds the record, or takes a free one. NULL if there is none. */
sublet_account *sublet_ledger_account(sublet_retained *retained, const char *task);
sublet_counter *sublet_ledger_counter(sublet_retained *retained, const sublet_account *account,
                                      const char *tier);

/* Brings retained memory up to date with the clock and with what tasks have used. */
void sublet_ledger_book(sublet_device *device);

/* For a new epoch: counters restart, and at least one account and one counter come free. */
void sublet_ledger_clear(sublet_device *device);

#endif
