/* Results for the task's tenant. docs/messages.md is the manual. */
#ifndef SUBLET_MESSAGES_H
#define SUBLET_MESSAGES_H

#include "../sublet.h"

enum { SUBLET_MAX_PAYLOAD_BYTES = 512 };

SUBLET_HOST_CALL("publish")
int32_t sublet_publish_bytes(const char *topic, size_t topic_size, const void *payload,
                             size_t size);

/* Never waits. Gives zero, or a failure: SUBLET_FULL if the outbox or the quota has no room. */
static inline int32_t sublet_publish(const char *topic, const void *payload, size_t size) {
  return sublet_publish_bytes(topic, strlen(topic), payload, size);
}

static inline int32_t sublet_publish_text(const char *topic, const char *text) {
  return sublet_publish(topic, text, strlen(text));
}

/* As decimal text, which the portal can chart: 21500 with 3 decimals is "21.500". At most 18. */
static inline int32_t sublet_publish_number(const char *topic, int64_t number, uint32_t decimals) {
  if (decimals > 18) return SUBLET_INVALID;
  char text[sizeof "-9.223372036854775808"];
  char *const end = text + sizeof text;
  char *start = end;

  uint64_t rest = number < 0 ? 0 - (uint64_t)number : (uint64_t)number;
  for (uint32_t place = 0; rest > 0 || place <= decimals; place++) {
    if (place == decimals && place > 0) *--start = '.';
    *--start = (char)('0' + rest % 10);
    rest /= 10;
  }
  if (number < 0) *--start = '-';
  return sublet_publish(topic, start, (size_t)(end - start));
}

#endif
