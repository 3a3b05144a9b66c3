#ifndef SUBLET_ESP_RANDOM_H
#define SUBLET_ESP_RANDOM_H

/* Must come before the radio or the ADC is used. */
void sublet_random_init(void);

#endif
