/* The child of supervisor.c. It divides by what it is given, even by zero. */
#include "sublet.h"

void run(void) {
  int32_t *number = sublet_end_of_block(sizeof *number);
  *number = 600 / *number;
}
