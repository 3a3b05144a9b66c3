#include "slots.h"
#include "flash.h"
#include "server.h"
#include <stdio.h>
#include <string.h>

enum { HEADER_BYTES = 12 };

typedef enum { OLD_IMAGE, NEW_IMAGE_NEXT, NEW_IMAGE_ON_TRIAL, NEW_IMAGE_CONFIRMED } boot_choice;

fake_slots slots;
const fake_release GOOD_RELEASE = {"linux", "sublet", 3, RELEASE_BYTES, false};

static const sublet_public_key KEYS[] = {{{4, 1}}, {{4, 2}}};
static const sublet_public_key STRANGERS_KEY = {{4, 3}};

static uint8_t release_bytes[RELEASE_BYTES];
static uint8_t spare[SLOT_BYTES];
static boot_choice choice;

/* Stands in for SHA-256 and ECDSA, which are the port's. The virtual device's tests have them. */
static void mix(uint8_t salt, const void *input, size_t input_size, uint8_t *out, size_t size) {
  uint64_t state = salt;
  for (size_t index = 0; index < input_size; index++) {
    state = (state ^ ((const uint8_t *)input)[index]) * 1099511628211U;
  }
  for (size_t index = 0; index < size; index++) {
    state = state * 6364136223846793005U + 1;
    out[index] = (uint8_t)(state >> 56);
  }
}

static void mix_to_hex(uint8_t salt, const void *input, size_t input_size, char *hex, size_t size) {
  uint8_t bytes[SUBLET_SIGNATURE_BYTES];
  mix(salt, input, input_size, bytes, size);
  for (size_t index = 0; index < size; index++) {
    (void)snprintf(hex + 2 * index, 3, "%02x", bytes[index]);
  }
}

const char *offer(unsigned attempt, fake_release release) {
  static char field[1024];
  char sha256[2 * SUBLET_SHA256_BYTES + 1];
  char signature[2 * SUBLET_SIGNATURE_BYTES + 1];
  char statement[512];
  mix_to_hex(0, release_bytes, sizeof release_bytes, sha256, SUBLET_SHA256_BYTES);
  (void)snprintf(statement, sizeof statement,
                 "{\"subletRelease\":1,\"chip\":\"%s\",\"project\":\"%s\",\"securityVersion\":%u,"
                 "\"size\":%u,\"sha256\":\"%s\",\"digest\":\"" IMAGE_B "\"}",
                 release.chip, release.project, release.security_version, release.size, sha256);

  const sublet_public_key *key = release.has_wrong_key ? &STRANGERS_KEY : &KEYS[1];
  mix_to_hex(key->point[1], statement, strlen(statement), signature, SUBLET_SIGNATURE_BYTES);
  (void)snprintf(field, sizeof field, "\"update\":{\"attempt\":%u,\"signature\":\"%s\",%s,",
                 attempt, signature, statement + 1);
  return field;
}

bool sublet_port_verify(const sublet_public_key *key, const char *message, size_t size,
                        const uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  uint8_t expected[SUBLET_SIGNATURE_BYTES];
  mix(key->point[1], message, size, expected, sizeof expected);
  return memcmp(signature, expected, sizeof expected) == 0;
}

void slots_serve(const char *request) {
  static uint8_t message[HEADER_BYTES + SUBLET_CHUNK_BYTES];
  cJSON *parsed = cJSON_Parse(request);
  const uint32_t offset = (uint32_t)number_in(parsed, "offset");
  const uint32_t size = (uint32_t)number_in(parsed, "size");
  cJSON_Delete(parsed);
  assert_in_range(offset + size, 1, RELEASE_BYTES);
  if (slots.is_silent) return;

  static uint8_t sha256[SUBLET_SHA256_BYTES];
  if (offset == 0) mix(0, release_bytes, sizeof release_bytes, sha256, sizeof sha256);
  memcpy(message, sha256, 8);
  memcpy(message + 8, &offset, sizeof offset);
  memcpy(message + HEADER_BYTES, release_bytes + offset, size);
  if (slots.serves_altered_bytes) message[HEADER_BYTES] ^= 1;

  slots.served_bytes += size;
  world.now_us += 50 * MS;
  for (int copy = 0; copy <= slots.serves_twice; copy++) {
    deliver(SUBLET_CHANNEL_CHUNK, (const char *)message, HEADER_BYTES + size);
  }
}

bool sublet_port_slot_write(uint32_t offset, const uint8_t *bytes, size_t size) {
  if (world.is_dead) return false;
  assert_int_equal(choice, OLD_IMAGE);
  assert_int_equal(offset % SUBLET_CHUNK_BYTES, 0);
  assert_in_range(offset + size, 1, SLOT_BYTES);

  // A write that is cut short leaves its sectors erased.
  memset(spare + offset, 0xFF, size);
  if (!flash_begin_write()) return false;
  memcpy(spare + offset, bytes, size);
  return true;
}

bool sublet_port_slot_sha256(uint32_t size, uint8_t sha256[SUBLET_SHA256_BYTES]) {
  mix(0, spare, size, sha256, SUBLET_SHA256_BYTES);
  return true;
}

bool sublet_port_slot_activate(uint32_t size) {
  if (slots.is_unbootable || !flash_begin_write()) return false;
  assert_int_equal(size, RELEASE_BYTES);
  assert_memory_equal(spare, release_bytes, RELEASE_BYTES);
  choice = NEW_IMAGE_NEXT;
  return true;
}

bool sublet_port_image_confirm(void) {
  assert_int_equal(choice, NEW_IMAGE_ON_TRIAL);
  if (!flash_begin_write()) return false;
  choice = NEW_IMAGE_CONFIRMED;
  return true;
}

void slots_choose_image(sublet_image *image) {
  if (choice == NEW_IMAGE_ON_TRIAL) {
    assert_int_not_equal(world.boot.reset, SUBLET_RESET_DEEP_SLEEP);
    choice = OLD_IMAGE;
    image->digest = IMAGE_A;
    if (slots.cannot_connect) server.is_unreachable = false;
  } else if (choice == NEW_IMAGE_NEXT) {
    choice = NEW_IMAGE_ON_TRIAL;
    image->digest = IMAGE_B;
    slots.trials++;
    if (slots.cannot_connect) server.is_unreachable = true;
    if (slots.panics_at_boot) die(SUBLET_RESET_PANIC);
  }
  image->is_on_trial = choice == NEW_IMAGE_ON_TRIAL;
}

bool runs_confirmed(const char *digest) {
  const cJSON *firmware = cJSON_GetObjectItem(server.inventory, "firmware");
  const bool says_so =
      strcmp(text_in(firmware, "digest"), digest) == 0 && !cJSON_HasObjectItem(firmware, "onTrial");
  if (says_so && strcmp(digest, IMAGE_B) == 0) assert_int_equal(choice, NEW_IMAGE_CONFIRMED);
  return says_so;
}

void slots_open(void) {
  slots = (fake_slots){0};
  choice = OLD_IMAGE;
  if (release_bytes[1] == 0) mix(1, "release", 7, release_bytes, sizeof release_bytes);
  memset(spare, 0xFF, sizeof spare);

  sublet_image *image = &world.boot.image;
  image->project = "sublet";
  image->security_version = 3;
  image->release_keys = KEYS;
  image->release_key_count = sizeof KEYS / sizeof *KEYS;
  image->slot_bytes = SLOT_BYTES;
}
