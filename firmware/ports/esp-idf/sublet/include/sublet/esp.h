#ifndef SUBLET_ESP_H
#define SUBLET_ESP_H

#include "sublet/hardware.h"

/* The chip's own temperature, as an entry for a table of sensors. */
#define SUBLET_ESP_TEMPERATURE                                                                     \
  { "temperature", "C", 100, sublet_esp_read_temperature, NULL }
bool sublet_esp_read_temperature(const sublet_sensor *sensor, uint64_t uptime_us,
                                 int32_t *thousandths);

/*
 * Starts the dispatcher in a task of its own, and returns. From then on Sublet owns Wi-Fi and deep
 * sleep. Call it before using the ADC or the radio: it first borrows the ADC for entropy.
 */
void sublet_esp_start(void);

/* The same, with sensors and calls for tenants. Their tables must last for ever. */
void sublet_esp_start_with(sublet_hardware hardware);

#endif
