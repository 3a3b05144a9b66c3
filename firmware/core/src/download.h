/* Fetches an accepted image into the spare slot, a chunk at a time, and installs it. */
#ifndef SUBLET_DOWNLOAD_H
#define SUBLET_DOWNLOAD_H

#include "sublet/device.h"

bool sublet_download_is_under_way(const sublet_device *device);

/* Asks for the next chunk, if that is due. */
void sublet_download_fetch(sublet_device *device);

/* Makes it due now. */
void sublet_download_hurry(sublet_device *device);

void sublet_download_hear_chunk(sublet_device *device, const uint8_t *message, size_t size);

#endif
