#include "statements.h"
#include "basics.h"
#include "seal.h"

#define PAUSE_AFTER_CRASH_US SUBLET_HOUR_US

enum {
  GROWTH_BYTES = 512,
  MAX_DIGITS = 20,
  /* For what the core has yet to write. */
  REPORT_END_BYTES = sizeof ",\"ack\":true}",
};

static void append(sublet_statement *statement, const char *text) {
  const size_t length = strlen(text);
  if (statement->text != NULL && statement->size + length > statement->capacity) {
    statement->capacity += length + GROWTH_BYTES;
    char *grown = realloc(statement->text, statement->capacity);
    if (grown == NULL) free(statement->text);
    statement->text = grown;
  }
  if (statement->text == NULL) return;
  memcpy(statement->text + statement->size, text, length);
  statement->size += length;
}

sublet_statement sublet_statement_begin(const sublet_device *device, const char *title) {
  const char *id = device->boot->device_id;
  if (id == NULL) return (sublet_statement){0};

  sublet_statement statement = {.text = malloc(GROWTH_BYTES), .capacity = GROWTH_BYTES};
  append(&statement, title);
  sublet_statement_line(&statement, "device");
  sublet_statement_word(&statement, id);
  return statement;
}

void sublet_statement_line(sublet_statement *statement, const char *label) {
  append(statement, "\n");
  append(statement, label);
}

void sublet_statement_word(sublet_statement *statement, const char *word) {
  append(statement, " ");
  append(statement, word);
}

/* A chip's printf may lack 64-bit numbers. */
void sublet_statement_whole(sublet_statement *statement, uint64_t value) {
  char digits[MAX_DIGITS + 1] = {0};
  char *first = &digits[MAX_DIGITS];
  do {
    *--first = (char)('0' + value % 10);
    value /= 10;
  } while (value > 0);
  sublet_statement_word(statement, first);
}

static void pause_signing_until(sublet_retained *retained, uint64_t until_us) {
  retained->signing_paused_until_us = until_us;
  sublet_seal(retained);
}

bool sublet_statement_sign(sublet_device *device, sublet_statement *statement,
                           char signature[SUBLET_SIGNATURE_HEX_SIZE]) {
  append(statement, "\n");
  const uint64_t now_us = sublet_now_us(device);
  uint8_t bytes[SUBLET_SIGNATURE_BYTES];
  bool is_signed = false;

  if (statement->text != NULL && now_us >= device->retained->signing_paused_until_us) {
    // Only a crash leaves the pause in place. Without it, no report might ever get out.
    pause_signing_until(device->retained, now_us + PAUSE_AFTER_CRASH_US);
    is_signed = sublet_port_sign_as_device(statement->text, statement->size, bytes);
    pause_signing_until(device->retained, 0);
  }
  free(statement->text);
  *statement = (sublet_statement){0};
  if (is_signed) sublet_write_hex(bytes, sizeof bytes, signature);
  return is_signed;
}

void sublet_write_hex(const uint8_t *bytes, size_t size, char *hex) {
  static const char DIGITS[] = "0123456789abcdef";
  for (size_t index = 0; index < size; index++) {
    *hex++ = DIGITS[bytes[index] / 16];
    *hex++ = DIGITS[bytes[index] % 16];
  }
  *hex = '\0';
}

bool sublet_report_reserve(sublet_json *json, size_t bytes) {
  const size_t needed = json->size + bytes + REPORT_END_BYTES;
  if (json->text == NULL || needed > SUBLET_FULL_REPORT_BYTES) return false;
  if (needed <= json->capacity) return true;

  char *grown = realloc(json->text, needed);
  if (grown == NULL) return false;
  json->text = grown;
  json->capacity = needed;
  return true;
}

bool sublet_report_will_shrink(const sublet_retained *retained) {
  return retained->event_count > 0 || retained->epoch.inventory_seq > retained->epoch.answered_seq;
}

void sublet_report_ask_answer(sublet_retained *retained) {
  retained->epoch.owed_seq = sublet_max(retained->epoch.owed_seq, retained->epoch.seq);
  sublet_seal(retained);
}
