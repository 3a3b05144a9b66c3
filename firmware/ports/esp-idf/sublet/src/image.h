#ifndef SUBLET_ESP_IMAGE_H
#define SUBLET_ESP_IMAGE_H

#include "sublet/boot.h"

sublet_image sublet_image_describe(void);

/* Keeps an image that is on trial. Without this the bootloader goes back at the next reset. */
void sublet_image_confirm(void);

#endif
