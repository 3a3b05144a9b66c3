#ifndef SUBLET_ESP_H
#define SUBLET_ESP_H

/*
 * Starts the dispatcher in a task of its own, and returns. From then on Sublet owns Wi-Fi and deep
 * sleep. Call it before using the ADC or the radio: it first borrows the ADC for entropy.
 */
void sublet_esp_start(void);

#endif
