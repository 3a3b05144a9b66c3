/* An update's course: offered, downloaded, booted on trial, and then confirmed or undone. */
#ifndef SUBLET_UPDATE_H
#define SUBLET_UPDATE_H

#include "json_reader.h"
#include "sublet/device.h"

/* At boot: works out what became of the attempt in flash. */
void sublet_update_resume(sublet_device *device);

/* `offer` is desired state's `update`. NULL stops a download, which can be taken up again. */
void sublet_update_consider(sublet_device *device, const cJSON *offer);

/* At boot, once desired state is loaded: gives up a download that resets keep cutting short. */
void sublet_update_note_reset(sublet_device *device);

/* The server answered, so an image on trial works. */
void sublet_update_prove(sublet_device *device);

/* Goes back to the previous image if the trial's time is up. */
void sublet_update_review(sublet_device *device);

#endif
