/* An epoch is one run of the counters from zero. */
#ifndef SUBLET_EPOCH_H
#define SUBLET_EPOCH_H

#include "sublet/device.h"

/* Whether this boot may go on from what retained memory holds. */
bool sublet_epoch_can_go_on(const sublet_retained *retained, const sublet_boot *boot);

void sublet_epoch_begin(sublet_device *device);

/* Leaves the epoch's totals and events in flash, to be sent as its final report. */
void sublet_epoch_turn(sublet_device *device);

#endif
