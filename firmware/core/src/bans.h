/* The device's own bans, and how they combine with the server's. */
#ifndef SUBLET_BANS_H
#define SUBLET_BANS_H

#include "events.h"

/* Bans a task for a crash, saves the ban and reports both. */
void sublet_ban_for_crash(sublet_device *device, sublet_account *account, sublet_event_kind kind,
                          unsigned detail);

/* As reports and flash name it. */
const char *sublet_ban_cause(const sublet_ban *ban);

/* Works out when each task may run again, and stops those that are banned. */
void sublet_bans_review(sublet_device *device);

/* Saves them if any task has a strike, which it may have earned back by now. */
void sublet_bans_age(sublet_device *device);

void sublet_bans_save(sublet_device *device);
void sublet_bans_load(sublet_device *device);

#endif
