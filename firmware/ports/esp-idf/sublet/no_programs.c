#include "sublet/program.h"

const sublet_program *const sublet_image_programs = NULL;
const size_t sublet_image_program_count = 0;
