#include "sublet/esp.h"

/* A product sets up its own hardware here. */
void app_main(void) {
  sublet_esp_start();
}
