/* The limits that size the core's state. */
#ifndef SUBLET_LIMITS_H
#define SUBLET_LIMITS_H

/* A build may choose another number. The chip's retained memory sets the ceiling. */
#ifndef SUBLET_MAX_TASKS
#define SUBLET_MAX_TASKS 16
#endif

enum {
  /* Sizes of strings count the terminator. */
  SUBLET_ID_SIZE = 65,
  SUBLET_PROGRAM_ID_SIZE = 17,
  SUBLET_EPOCH_SIZE = 17,
  SUBLET_DIGEST_SIZE = 65,
  SUBLET_CHALLENGE_SIZE = 33,

  /* Pairs of task and tier in an epoch. The spare ones let tiers change without a new epoch. */
  SUBLET_MAX_COUNTERS = SUBLET_MAX_TASKS + 8,
  /* Tasks, and removed ones whose usage or ban still matters. */
  SUBLET_MAX_ACCOUNTS = SUBLET_MAX_TASKS + 4,
  /* Events that wait for an acknowledgement. */
  SUBLET_MAX_EVENTS = 24,
  /* Snapshots in flash: the present epoch's, and those of ended epochs that await an answer. */
  SUBLET_MAX_SNAPSHOTS = 16,

  SUBLET_MAX_INCOMING_BYTES = 40 * 1024,
  /* Services add nothing that takes a report past this. A board cannot send one of over 16 KiB. */
  SUBLET_FULL_REPORT_BYTES = 15 * 1024,
  /* Of an image, in one message. Whole flash sectors. */
  SUBLET_CHUNK_BYTES = 16 * 1024,
  SUBLET_MAX_KEPT_BYTES = 32,
  SUBLET_MAX_LOG_BYTES = 120,
  SUBLET_MAX_RANDOM_BYTES = 256,
  SUBLET_MAX_SLICE_MS = 2000,

  SUBLET_MAX_SERVICES = 14,
  /* Of one task. */
  SUBLET_MAX_GRANTS = 16,
  SUBLET_GRANT_SIZE = 80,
  /* A secret's, sensor's, topic's or file's name. */
  SUBLET_NAME_SIZE = 33,
};

_Static_assert(SUBLET_MAX_COUNTERS <= 64, "a report holds at most 64 entries");

#endif
