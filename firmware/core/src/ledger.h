/* Accounts and counters in retained memory. */
#ifndef SUBLET_LEDGER_H
#define SUBLET_LEDGER_H

#include "sublet/device.h"

/* Each finds the record, or takes a free one. NULL if there is none. */
sublet_account *sublet_ledger_account(sublet_retained *retained, const char *task);
sublet_counter *sublet_ledger_counter(sublet_retained *retained, const sublet_account *account,
                                      const char *tier);

/* Brings retained memory up to date with the clock and with what tasks have used. */
void sublet_ledger_book(sublet_device *device);

/* For a new epoch: counters restart, and at least one account and one counter come free. */
void sublet_ledger_clear(sublet_device *device);

#endif
