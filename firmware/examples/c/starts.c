/* Counts its starts in flash, which outlasts a power cut, and lets the task `auditor` read that. */
// sublet:needs peer:auditor
#include "sublet.h"

void run(void) {
  const uint32_t mode = SUBLET_FILE_READ | SUBLET_FILE_WRITE | SUBLET_FILE_CREATE_IN_FLASH;
  const int32_t file = sublet_file_open("", "starts", mode);
  uint32_t starts = 0;
  const bool is_read = sublet_file_read(file, 0, &starts, sizeof starts) >= 0;
  starts++;
  if (is_read && sublet_file_write(file, &starts, sizeof starts) == 0) {
    sublet_log_number("Start", starts);
  }
  sublet_file_close(file);
  sublet_file_grant("starts", "auditor", SUBLET_FILE_READ);
  sublet_sleep_ms(UINT32_MAX);
}
