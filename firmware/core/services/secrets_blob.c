/* The sealed form of a task's secrets. docs/protocol.md describes it. */
#include "basics.h"
#include "secrets.h"
#include <stdlib.h>
#include <string.h>

enum {
  MAX_BLOB_BYTES = SUBLET_SEAL_BYTES + SUBLET_MAX_TASK_SECRET_BYTES +
                   SUBLET_MAX_SECRETS * SUBLET_SECRET_FRAME_BYTES,
  MIN_MAC_KEY_BYTES = 16,
  MAX_MAC_KEY_BYTES = 64,
};

typedef struct {
  uint8_t use;
  sublet_bytes name;
  sublet_bytes value;
} record;

sublet_bytes sublet_secrets_decode(const char *base64) {
  static const char DIGITS[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  const size_t digits = base64 != NULL ? strspn(base64, DIGITS) : 0;
  const size_t size = digits * 3 / 4;
  if (size <= SUBLET_SEAL_BYTES || size > MAX_BLOB_BYTES) return (sublet_bytes){0};
  if (base64[digits + strspn(base64 + digits, "=")] != '\0') return (sublet_bytes){0};

  sublet_bytes blob = {malloc(size), 0};
  uint32_t bits = 0;
  uint32_t bit_count = 0;
  for (size_t index = 0; blob.bytes != NULL && index < digits; index++) {
    bits = bits << 6U | (uint32_t)(strchr(DIGITS, base64[index]) - DIGITS);
    bit_count += 6;
    if (bit_count < 8) continue;
    bit_count -= 8;
    blob.bytes[blob.size++] = (uint8_t)(bits >> bit_count);
  }
  return blob;
}

/* Takes the first record off `rest`. False if no whole one is left. */
static bool take_record(sublet_bytes *rest, record *taken) {
  if (rest->size < SUBLET_SECRET_FRAME_BYTES) return false;
  const uint32_t name_size = rest->bytes[1];
  if (rest->size < SUBLET_SECRET_FRAME_BYTES + name_size) return false;
  uint8_t *value_length = rest->bytes + 2 + name_size;
  const uint32_t value_size = value_length[0] * 256U + value_length[1];
  const uint32_t size = SUBLET_SECRET_FRAME_BYTES + name_size + value_size;
  if (rest->size < size) return false;

  *taken = (record){rest->bytes[0], {rest->bytes + 2, name_size}, {value_length + 2, value_size}};
  *rest = (sublet_bytes){rest->bytes + size, rest->size - size};
  return true;
}

static bool suits_its_use(const record *secret) {
  const uint32_t size = secret->value.size;
  if (secret->use == SUBLET_SECRET_SIGN) return size == SUBLET_KEY_BYTES;
  if (secret->use == SUBLET_SECRET_READ) return size <= SUBLET_MAX_SECRET_BYTES;
  return secret->use == SUBLET_SECRET_MAC && size >= MIN_MAC_KEY_BYTES && size <= MAX_MAC_KEY_BYTES;
}

static bool are_sound(sublet_bytes records) {
  uint32_t count = 0;
  uint32_t bytes = 0;
  record secret;
  while (take_record(&records, &secret)) {
    if (!suits_its_use(&secret)) return false;
    count++;
    bytes += secret.name.size + secret.value.size;
  }
  return records.size == 0 && count <= SUBLET_MAX_SECRETS && bytes <= SUBLET_MAX_TASK_SECRET_BYTES;
}

int32_t sublet_secrets_search(sublet_bytes records, const char *name, sublet_secret_use use,
                              sublet_bytes *value) {
  const size_t name_size = strlen(name);
  record secret;
  while (take_record(&records, &secret)) {
    if (secret.name.size != name_size || memcmp(secret.name.bytes, name, name_size) != 0) continue;
    if (secret.use != use) return SUBLET_DENIED;
    *value = secret.value;
    return 0;
  }
  return SUBLET_NOT_FOUND;
}

static bool hmac(const uint8_t *key, size_t key_size, const uint8_t *message, size_t size,
                 uint8_t mac[SUBLET_SHA256_BYTES]) {
  sublet_mac_key *keyed = sublet_port_mac_create(key, key_size);
  const bool is_done = keyed != NULL && sublet_port_mac(keyed, message, size, mac);
  sublet_port_mac_destroy(keyed);
  return is_done;
}

/* HKDF (RFC 5869) of the shared secret. For one block of output that is two HMACs. */
static bool derive_key(const sublet_public_key *sender, uint8_t derived[SUBLET_KEY_BYTES]) {
  static const uint8_t INFO_AND_BLOCK_NUMBER[] = "sublet secrets v1\x01";
  uint8_t shared[SUBLET_KEY_BYTES];
  uint8_t extracted[SUBLET_SHA256_BYTES];
  const bool is_derived =
      sublet_port_agree(sender, shared) &&
      hmac(sender->point, sizeof sender->point, shared, sizeof shared, extracted) &&
      hmac(extracted, sizeof extracted, INFO_AND_BLOCK_NUMBER, sizeof INFO_AND_BLOCK_NUMBER - 1,
           derived);
  sublet_wipe(shared, sizeof shared);
  sublet_wipe(extracted, sizeof extracted);
  return is_derived;
}

sublet_bytes sublet_secrets_open(sublet_bytes sealed, const char *task) {
  sublet_public_key sender;
  memcpy(sender.point, sealed.bytes, sizeof sender.point);
  const uint32_t size = sealed.size - SUBLET_SEAL_BYTES;
  const sublet_bytes records = {malloc(size), size};

  uint8_t key[SUBLET_KEY_BYTES];
  const bool is_open =
      records.bytes != NULL && derive_key(&sender, key) &&
      sublet_port_decrypt(key, task, sealed.bytes + sizeof sender.point, size, records.bytes) &&
      are_sound(records);
  sublet_wipe(key, sizeof key);
  if (is_open) return records;
  sublet_wipe_and_free(records.bytes, size);
  return (sublet_bytes){0};
}
