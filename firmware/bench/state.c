/* What a port sets aside for the core. It is compiled only to be measured. */
#include "sublet/device.h"

sublet_device device;
sublet_retained retained;
