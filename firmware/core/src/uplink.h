/* When to report, and what the server's answers settle. Only an answer proves delivery. */
#ifndef SUBLET_UPLINK_H
#define SUBLET_UPLINK_H

#include "sublet/device.h"

/* Sends whatever is due, if the device is online. */
void sublet_uplink_send(sublet_device *device);

/* For a new connection: whatever was unanswered is due again. */
void sublet_uplink_resume(sublet_device *device);

void sublet_uplink_hear_answer(sublet_device *device, const char *text, size_t size);

/* Whether reports have gone unanswered for so long that the broker may have no server. */
bool sublet_uplink_is_ignored(const sublet_device *device);

/* Whether the server has all that the device must tell it. */
bool sublet_uplink_is_settled(const sublet_retained *retained);

#endif
