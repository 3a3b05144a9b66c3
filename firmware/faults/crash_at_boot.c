/* Linked into a virtual device's image, it makes a release that dies before `main`. */
#include <stdio.h>
#include <stdlib.h>

__attribute__((constructor)) static void crash_at_boot(void) {
  (void)fputs("This image was built to crash at boot.\n", stderr);
  abort();
}
