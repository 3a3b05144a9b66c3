/* A service for other tasks: it answers each number that they mail it with twice that number. */
// sublet:needs peer:asker
#include "sublet.h"

void run(void) {
  uint32_t number = 0;
  sublet_sender from;
  const int32_t size = sublet_mail_receive(&number, sizeof number, &from, SUBLET_FOR_EVER);
  if (size != (int32_t)sizeof number) {
    /* A message of the wrong size, or an image with no mailboxes. */
    sublet_sleep_ms(100);
    return;
  }
  number *= 2;
  if (sublet_mail_send(from.task, &number, sizeof number) == SUBLET_FULL) {
    sublet_log("The asker is not reading its answers");
  }
}
