/* The virtual device's sensors and calls: what a manufacturer would write for a product. */
#ifndef SUBLET_LINUX_HARDWARE_H
#define SUBLET_LINUX_HARDWARE_H

#include "sublet/hardware.h"

/* Call it once, in the device's folder. */
sublet_hardware hardware_open(void);

#endif
