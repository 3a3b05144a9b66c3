/* Answers each challenge once, with the signed hashes of the running image and its programs. */
#include "basics.h"
#include "events.h"
#include "json_reader.h"
#include "seal.h"
#include "statements.h"
#include "wake.h"

/* The image is hashed a piece at a time, and tasks run in between. */
#define PAUSE_US (2 * SUBLET_US_PER_MS)
#define RETRY_US (10 * SUBLET_MINUTE_US)

enum {
  PIECE_BYTES = 8 * 1024,
  /* At most, of the answer with no programs, and of each program. */
  ANSWER_BYTES = 448,
  PROGRAM_BYTES =
      sizeof "{\"task\":\"\",\"sha256\":\"\"}" + SUBLET_ID_SIZE + SUBLET_SHA256_HEX_SIZE,
};

typedef enum { IDLE, HASHING, UNREADABLE, ANSWERING } attestation_stage;

typedef struct {
  attestation_stage stage;
  char nonce[SUBLET_CHALLENGE_SIZE];
  uint32_t asked_bytes;
  uint32_t hashed_bytes;
  sublet_image_hash *hash;
  uint64_t due_us;
  char image_sha256[SUBLET_SHA256_HEX_SIZE];
  /* Every live report from this one on has had the answer. Zero if the latest did not. */
  uint64_t carried_since_seq;
  /* The latest had no room for it, and the next one may. */
  bool awaits_room;
} attestation;

static void forget(void *state) {
  attestation *self = state;
  sublet_port_image_hash_destroy(self->hash);
  *self = (attestation){0};
}

static void configure(sublet_device *device, void *state, const cJSON *desired) {
  attestation *self = state;
  const cJSON *challenge = sublet_json_get(desired, "attest");
  const char *nonce = sublet_json_get_text(challenge, "nonce");
  const uint64_t image_bytes = sublet_json_get_whole(challenge, "imageBytes", UINT64_MAX);
  uint8_t nonce_bytes[SUBLET_CHALLENGE_SIZE / 2];
  const bool is_open = sublet_read_hex(nonce, nonce_bytes, sizeof nonce_bytes) &&
                       image_bytes != UINT64_MAX &&
                       strcmp(nonce, device->retained->answered_nonce) != 0;

  // Desired state may have begun an epoch, whose reports are numbered afresh.
  self->carried_since_seq = 0;
  if (is_open && strcmp(nonce, self->nonce) == 0) return;
  forget(self);
  if (!is_open) return;
  self->stage = HASHING;
  self->asked_bytes = (uint32_t)sublet_min(image_bytes, UINT32_MAX);
  sublet_copy_text(self->nonce, sizeof self->nonce, nonce);
}

/* Gives the stage that follows. */
static attestation_stage hash_piece(attestation *self) {
  if (self->hash == NULL) {
    self->hash = sublet_port_image_hash_create();
    self->hashed_bytes = 0;
  }
  const uint32_t size = (uint32_t)sublet_min(self->asked_bytes - self->hashed_bytes, PIECE_BYTES);
  uint32_t added = 0;
  if (self->hash == NULL || !sublet_port_image_hash_add(self->hash, size, &added)) {
    return UNREADABLE;
  }
  self->hashed_bytes += added;
  if (added == PIECE_BYTES) return HASHING;

  uint8_t sha256[SUBLET_SHA256_BYTES];
  if (!sublet_port_image_hash_finish(self->hash, sha256)) return UNREADABLE;
  sublet_write_hex(sha256, sizeof sha256, self->image_sha256);
  return ANSWERING;
}

static uint64_t tend(sublet_device *device, void *state) {
  attestation *self = state;
  if (self->stage == UNREADABLE && device->retained->now_us >= self->due_us) self->stage = HASHING;
  // A sleeper would otherwise hash at each wake, with nobody to tell.
  if (self->stage != HASHING || device->link.state != SUBLET_ONLINE) return SUBLET_NEVER;
  if (sublet_now_us(device) < self->due_us) return self->due_us;

  self->stage = hash_piece(self);
  if (self->stage != UNREADABLE) sublet_wake_be_patient(device, SUBLET_ANSWER_PATIENCE_US);
  if (self->stage == HASHING) {
    self->due_us = sublet_now_us(device) + (device->wake.is_ending ? 0 : PAUSE_US);
    return self->due_us;
  }

  sublet_port_image_hash_destroy(self->hash);
  self->hash = NULL;
  if (self->stage == UNREADABLE) {
    self->due_us = sublet_now_us(device) + RETRY_US;
    return SUBLET_NEVER;
  }
  sublet_owe_report(device);
  sublet_seal(device->retained);
  return 0;
}

static bool has_unsent(const void *state) {
  return ((const attestation *)state)->stage == HASHING;
}

static bool read_program_hash(const sublet_task *task, char sha256[SUBLET_SHA256_HEX_SIZE]) {
  if (task->program == NULL) return false;
  sublet_write_hex(task->program->sha256, sizeof task->program->sha256, sha256);
  return true;
}

static sublet_statement statement_of(const sublet_device *device, const attestation *self) {
  sublet_statement statement = sublet_statement_begin(device, "sublet attestation 1");
  sublet_statement_line(&statement, "nonce");
  sublet_statement_word(&statement, self->nonce);
  sublet_statement_line(&statement, "digest");
  sublet_statement_word(&statement, device->boot->image.digest);
  sublet_statement_line(&statement, "image");
  sublet_statement_whole(&statement, self->hashed_bytes);
  sublet_statement_word(&statement, self->image_sha256);

  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &device->scheduler.tasks[index];
    char sha256[SUBLET_SHA256_HEX_SIZE];
    if (!read_program_hash(task, sha256)) continue;
    sublet_statement_line(&statement, "program");
    sublet_statement_word(&statement, task->account->task);
    sublet_statement_word(&statement, sha256);
  }
  return statement;
}

static void write_answer(const sublet_device *device, const attestation *self,
                         const char *signature, sublet_json *json) {
  sublet_json_open(json, "attestation", '{');
  sublet_json_text(json, "nonce", self->nonce);
  sublet_json_text(json, "digest", device->boot->image.digest);
  sublet_json_whole(json, "imageBytes", self->hashed_bytes);
  sublet_json_text(json, "imageSha256", self->image_sha256);
  sublet_json_open(json, "programs", '[');
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    const sublet_task *task = &device->scheduler.tasks[index];
    char sha256[SUBLET_SHA256_HEX_SIZE];
    if (!read_program_hash(task, sha256)) continue;
    sublet_json_open(json, NULL, '{');
    sublet_json_text(json, "task", task->account->task);
    sublet_json_text(json, "sha256", sha256);
    sublet_json_close(json, '}');
  }
  sublet_json_close(json, ']');
  sublet_json_text(json, "signature", signature);
  sublet_json_close(json, '}');
}

static size_t answer_bytes(const sublet_scheduler *scheduler) {
  size_t bytes = ANSWER_BYTES;
  for (size_t index = 0; index < SUBLET_MAX_TASKS; index++) {
    if (scheduler->tasks[index].program != NULL) bytes += PROGRAM_BYTES;
  }
  return bytes;
}

static bool sign(sublet_device *device, const attestation *self,
                 char signature[SUBLET_SIGNATURE_HEX_SIZE]) {
  sublet_statement statement = statement_of(device, self);
  return sublet_statement_sign(device, &statement, signature);
}

static void add_to_report(sublet_device *device, void *state, uint64_t unix_ms, sublet_json *json) {
  (void)unix_ms;
  attestation *self = state;
  if (self->stage != ANSWERING) return;

  const bool has_room = sublet_report_reserve(json, answer_bytes(&device->scheduler));
  self->awaits_room = !has_room && sublet_report_will_shrink(device->retained);
  char signature[SUBLET_SIGNATURE_HEX_SIZE];
  if (!has_room || !sign(device, self, signature)) {
    self->carried_since_seq = 0;
    return;
  }

  write_answer(device, self, signature, json);
  if (self->carried_since_seq != 0) return;
  self->carried_since_seq = device->retained->epoch.seq;
  sublet_report_ask_answer(device->retained);
}

static bool hear_answer(sublet_device *device, void *state, bool is_for_snapshot) {
  attestation *self = state;
  sublet_retained *retained = device->retained;
  if (is_for_snapshot) return false;
  if (self->carried_since_seq == 0) return self->awaits_room;

  if (retained->epoch.answered_seq >= self->carried_since_seq) {
    memcpy(retained->answered_nonce, self->nonce, sizeof self->nonce);
    forget(self);
  }
  return false;
}

const sublet_service sublet_attestation_service = {
    .name = "attestation",
    .state_bytes = sizeof(attestation),
    .configure = configure,
    .tend = tend,
    .has_unsent = has_unsent,
    .add_to_report = add_to_report,
    .hear_answer = hear_answer,
    .close = forget,
};
