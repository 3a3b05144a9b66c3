#include "sublet/port.h"

const sublet_public_key sublet_image_release_keys[] = {{{0}}};
const size_t sublet_image_release_key_count = 0;
