/* Obeys desired state, from the server or from flash. */
#ifndef SUBLET_ORDERS_H
#define SUBLET_ORDERS_H

#include "sublet/device.h"

void sublet_orders_hear(sublet_device *device, const char *text, size_t size);
void sublet_orders_load(sublet_device *device);

#endif
