#ifndef SUBLET_ESP_IMAGE_H
#define SUBLET_ESP_IMAGE_H

#include "sublet/boot.h"

sublet_image sublet_image_describe(void);

#endif
