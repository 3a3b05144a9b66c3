/*
 * Stacks and memories begin zeroed, so the furthest byte that is not zero marks a task's peak.
 * Preemption leaves the kernel's signal frame on a stack, which makes that figure an upper bound.
 */
#ifndef SUBLET_LINUX_MEMORY_USE_H
#define SUBLET_LINUX_MEMORY_USE_H

#include "sublet/device.h"

void memory_use_watch(const sublet_device *device);

/* Prints the peaks that have risen. It does nothing unless a device is watched. */
void memory_use_show(void);

#endif
