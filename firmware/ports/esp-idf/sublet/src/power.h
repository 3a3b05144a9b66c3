#ifndef SUBLET_ESP_POWER_H
#define SUBLET_ESP_POWER_H

#include "sublet/boot.h"

sublet_reset sublet_power_reset_reason(void);

/* From falling asleep to this boot's zero on the clock. Zero after any other reset. */
uint64_t sublet_power_slept_us(void);

#endif
