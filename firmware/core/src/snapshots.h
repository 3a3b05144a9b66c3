/* Usage in flash. A snapshot is a final report, which services add to when it is sent. */
#ifndef SUBLET_SNAPSHOTS_H
#define SUBLET_SNAPSHOTS_H

#include "sublet/device.h"

/* Replaces the present epoch's snapshot. */
bool sublet_snapshot_save(sublet_device *device);

/* After a boot that begins an epoch, every snapshot in flash is an ended epoch's. */
void sublet_snapshots_find(sublet_retained *retained);

/* Publishes the next ended epoch's snapshot, and notes which in the uplink. */
void sublet_snapshot_send_next(sublet_device *device);

void sublet_snapshot_discard(sublet_retained *retained, uint32_t slot);

#endif
