/* The connection to the broker: attempts, backoff, birth and will. */
#ifndef SUBLET_LINK_H
#define SUBLET_LINK_H

#include "sublet/device.h"

/* Handles what the port has heard, and says whether there was anything. */
bool sublet_link_listen(sublet_device *device);

/* Connects if it is time to, and gives up on an attempt that takes too long. */
void sublet_link_maintain(sublet_device *device);

/* Disconnects, and makes the next attempt due now. */
void sublet_link_start_over(sublet_device *device);

void sublet_link_close(sublet_device *device);

#endif
