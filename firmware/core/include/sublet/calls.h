/* The host calls' numbers. schemas/src/host-calls.ts gives the same ones to tenants' imports. */
#ifndef SUBLET_CALLS_H
#define SUBLET_CALLS_H

enum {
  SUBLET_CALL_YIELD = 1,
  SUBLET_CALL_SLEEP_MS = 2,
  SUBLET_CALL_TIME_MS = 3,
  SUBLET_CALL_UPTIME_US = 4,
  SUBLET_CALL_RANDOM = 5,
  SUBLET_CALL_LOG = 6,
  SUBLET_CALL_KEEP = 7,

  /* Secrets, from 10. */
  SUBLET_CALL_SECRET_READ = 10,

  /* Sensors, from 20. */
  SUBLET_CALL_SENSOR_SUBSCRIBE = 20,
  SUBLET_CALL_SENSOR_READ = 21,
  SUBLET_CALL_SENSOR_UNSUBSCRIBE = 22,

  /* Messages, from 30. */
  SUBLET_CALL_PUBLISH = 30,

  /* Mailboxes, from 40. */
  SUBLET_CALL_MAIL_SEND = 40,
  SUBLET_CALL_MAIL_HAND = 41,
  SUBLET_CALL_MAIL_SHARE = 42,
  SUBLET_CALL_MAIL_RECEIVE = 43,

  /* Files, from 50. */
  SUBLET_CALL_FILE_OPEN = 50,
  SUBLET_CALL_FILE_READ = 51,
  SUBLET_CALL_FILE_WRITE = 52,
  SUBLET_CALL_FILE_CLOSE = 53,
  SUBLET_CALL_FILE_GRANT = 54,
  SUBLET_CALL_FILE_REMOVE = 55,

  /* Partitions, from 60. */
  SUBLET_CALL_CHILD_START = 60,
  SUBLET_CALL_CHILD_RUN = 61,
  SUBLET_CALL_CHILD_STOP = 62,
  SUBLET_CALL_MEMORY_BYTES = 63,

  /* Trusted services, from 70. */
  SUBLET_CALL_MAC = 70,
  SUBLET_CALL_SIGN = 71,

  /* The manufacturer's own, from 80. */
  SUBLET_CALL_DEVICE_CALL = 80,
};

/* A number in this range that no service of the image has is answered SUBLET_UNAVAILABLE. */
enum { SUBLET_FIRST_SERVICE_CALL = 10, SUBLET_LAST_SERVICE_CALL = 89 };

/* What a service's call answers when it fails. */
enum {
  /* The caller lacks the right. It is not told whether the thing exists. */
  SUBLET_DENIED = -1,
  SUBLET_NOT_FOUND = -2,
  /* Nothing came in time. */
  SUBLET_NOTHING = -3,
  /* A queue, table or quota has no room. */
  SUBLET_FULL = -4,
  /* The data is over a limit, or the caller's buffer is too small for it. */
  SUBLET_TOO_LARGE = -5,
  SUBLET_INVALID = -6,
  /* The image lacks the service, or the hardware failed. */
  SUBLET_UNAVAILABLE = -7,
};

#define SUBLET_WAIT_FOR_EVER UINT32_MAX

#endif
