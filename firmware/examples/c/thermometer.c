/* Publishes the temperature twice a second. It is not billed while it waits for a reading. */
// sublet:needs sensor:temperature
#include "sublet.h"

enum { PERIOD_MS = 500, RETRY_MS = 60000 };

void run(void) {
  const int32_t sensor = sublet_sensor_subscribe("temperature", PERIOD_MS);
  if (sensor < 0) {
    sublet_log_number("No thermometer:", sensor);
    sublet_sleep_ms(RETRY_MS);
    return;
  }

  sublet_reading reading;
  if (sublet_sensor_read(sensor, &reading, SUBLET_FOR_EVER) < 0) {
    sublet_log("The thermometer failed");
    return;
  }
  sublet_publish_number("temperature", reading.thousandths, 3);
}
