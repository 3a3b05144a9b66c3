/*
 * What the device signs with its own key: lines of words, as in schemas/src/mqtt/signed.ts.
 * Also how a signature finds room in a report, and is answered.
 */
#ifndef SUBLET_STATEMENTS_H
#define SUBLET_STATEMENTS_H

#include "json_writer.h"
#include "sublet/service.h"

enum {
  SUBLET_SHA256_HEX_SIZE = 2 * SUBLET_SHA256_BYTES + 1,
  SUBLET_SIGNATURE_HEX_SIZE = 2 * SUBLET_SIGNATURE_BYTES + 1,
};

/* On the heap, as the dispatcher's stack is small. `text` is NULL if it cannot be written. */
typedef struct {
  char *text;
  size_t size;
  size_t capacity;
} sublet_statement;

/* Has the title's line and the device's. Signing frees it. */
sublet_statement sublet_statement_begin(const sublet_device *device, const char *title);

/* Begins a line. The other two add to the latest. */
void sublet_statement_line(sublet_statement *statement, const char *label);
void sublet_statement_word(sublet_statement *statement, const char *word);
void sublet_statement_whole(sublet_statement *statement, uint64_t value);

bool sublet_statement_sign(sublet_device *device, sublet_statement *statement,
                           char signature[SUBLET_SIGNATURE_HEX_SIZE]);

/* `hex` has room for twice `size`, and a terminator. */
void sublet_write_hex(const uint8_t *bytes, size_t size, char *hex);

/* Whether so many more bytes fit in the report. Writing them then cannot fail, and so lose it. */
bool sublet_report_reserve(sublet_json *json, size_t bytes);

/* Whether the live report has events or an inventory, which its answer takes out of the next. */
bool sublet_report_will_shrink(const sublet_retained *retained);

/* Has the live report that is being written ask for an answer. */
void sublet_report_ask_answer(sublet_retained *retained);

#endif
