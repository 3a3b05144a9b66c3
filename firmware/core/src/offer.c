#include "offer.h"
#include "basics.h"
#include "json_writer.h"
#include <stdlib.h>

static bool has_hash(const cJSON *offer, const char *name) {
  uint8_t bytes[SUBLET_SHA256_BYTES];
  return sublet_read_hex(sublet_json_get_text(offer, name), bytes, sizeof bytes);
}

/* Byte for byte what schemas/src/mqtt/update.ts has signed. */
static sublet_json statement_of(const cJSON *offer, const sublet_image *running) {
  sublet_json json = {0};
  sublet_json_open(&json, NULL, '{');
  sublet_json_whole(&json, "subletRelease", 1);
  sublet_json_text(&json, "chip", running->chip);
  sublet_json_text(&json, "project", running->project);
  sublet_json_whole(&json, "securityVersion", sublet_json_get_whole(offer, "securityVersion", 0));
  sublet_json_whole(&json, "size", sublet_json_get_whole(offer, "size", 0));
  sublet_json_text(&json, "sha256", sublet_json_get_text(offer, "sha256"));
  sublet_json_text(&json, "digest", sublet_json_get_text(offer, "digest"));
  sublet_json_close(&json, '}');
  return json;
}

static bool is_signed(const cJSON *offer, const sublet_image *running) {
  uint8_t signature[SUBLET_SIGNATURE_BYTES];
  if (!sublet_read_hex(sublet_json_get_text(offer, "signature"), signature, sizeof signature)) {
    return false;
  }

  const sublet_json statement = statement_of(offer, running);
  bool is_valid = false;
  for (size_t index = 0; index < running->release_key_count && !is_valid; index++) {
    const sublet_public_key *key = &running->release_keys[index];
    is_valid = statement.text && sublet_port_verify(key, statement.text, statement.size, signature);
  }
  free(statement.text);
  return is_valid;
}

const char *sublet_offer_refusal(const cJSON *offer, const sublet_image *running) {
  const uint64_t size = sublet_json_get_whole(offer, "size", 0);
  if (size == 0 || !has_hash(offer, "sha256") || !has_hash(offer, "digest")) return "malformed";
  if (!sublet_json_is(offer, "chip", running->chip)) return "wrong_chip";
  if (!sublet_json_is(offer, "project", running->project)) return "wrong_project";
  if (sublet_json_get_whole(offer, "securityVersion", 0) < running->security_version) {
    return "security_version";
  }
  if (size > running->slot_bytes) return "too_large";
  return is_signed(offer, running) ? NULL : "bad_signature";
}
