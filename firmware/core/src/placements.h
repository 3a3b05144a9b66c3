/* Makes the table of tasks match desired state, disturbing only the tasks that changed. */
#ifndef SUBLET_PLACEMENTS_H
#define SUBLET_PLACEMENTS_H

#include "desired.h"
#include "sublet/device.h"

/* Drops the device's own bans that were cleared in a version above `previous_version`. */
void sublet_placements_apply(sublet_device *device, const sublet_desired *desired,
                             uint32_t previous_version);

/* Tells the server of tasks that were left without a slot or memory. */
void sublet_placements_complain(sublet_device *device, const sublet_desired *desired);

/* Gives another chance to tasks that found the heap short. */
void sublet_placements_retry(sublet_device *device);

/* The first of these ids that the image holds, or NULL. */
const sublet_program *sublet_choose_program(const sublet_image *image, const cJSON *choices);

#endif
