/*
 * Keeps what the device has signed. The test runner checks each signature with the server's own
 * code, so these tests look only at what is signed, and when.
 */
#ifndef FAKE_SIGNED_H
#define FAKE_SIGNED_H

#include "crypto.h"
#include "server.h"

typedef struct {
  /* Every report with a receipt or an answer, in order. */
  cJSON *reports;
  size_t largest_report_bytes;
} fake_signed;

extern fake_signed signed_by_device;

/* A world whose device has a name, and so signs. */
int signed_open(void **state);
int signed_close(void **state);
#define SIGNED_TEST(test) cmocka_unit_test_setup_teardown(test, signed_open, signed_close)

unsigned receipt_count(const char *task);
/* The latest report with a receipt for the task, or NULL. */
const cJSON *last_receipted(const char *task);
/* The highest total that a receipt signs in each epoch, summed. */
uint64_t proven_ticks(const char *task);

unsigned answer_count(void);
const cJSON *last_answer(void);

/* The id of the longest kind for a number. It lasts until the next call. */
const char *long_name(unsigned number);
/* As many tasks as fit, with long names, in a tier with a long name. It lasts as long. */
const char *long_tasks(const char *program, unsigned tier_number);

#endif
