/* Plain text is only ever in a vault's `records`, and in the memory of the task that read it. */
#include "secrets.h"
#include "basics.h"
#include "events.h"
#include "json_reader.h"
#include "seal.h"
#include "services.h"
#include <stdlib.h>
#include <string.h>

#define RETRY_INTERVAL_US SUBLET_MINUTE_US

/* The blobs of a device that is at its limit, however its secrets are shared out. */
enum {
  MAX_DEVICE_BLOB_BYTES =
      SUBLET_MAX_DEVICE_SECRET_BYTES +
      SUBLET_MAX_TASKS * (SUBLET_SEAL_BYTES + SUBLET_MAX_SECRETS * SUBLET_SECRET_FRAME_BYTES),
};

static void empty(sublet_vault *vault) {
  free(vault->sealed.bytes);
  sublet_wipe_and_free(vault->records.bytes, vault->records.size);
  *vault = (sublet_vault){.generation = vault->generation + 1};
}

static void copy_seal(sublet_bytes sealed, uint8_t seal[SUBLET_SEAL_BYTES]) {
  memcpy(seal, sealed.bytes, sizeof(sublet_public_key));
  memcpy(seal + sizeof(sublet_public_key), sealed.bytes + sealed.size - SUBLET_TAG_BYTES,
         SUBLET_TAG_BYTES);
}

static bool has_opened(const sublet_vault *vault, sublet_bytes sealed) {
  if (vault->records.bytes == NULL || sealed.bytes == NULL) return false;
  uint8_t seal[SUBLET_SEAL_BYTES];
  copy_seal(sealed, seal);
  return memcmp(seal, vault->seal, sizeof seal) == 0;
}

static void fill(sublet_vault *vault, const cJSON *given, uint32_t *spare_bytes) {
  sublet_bytes sealed = sublet_secrets_decode(cJSON_GetStringValue(given));
  if (sealed.size > *spare_bytes) {
    free(sealed.bytes);
    sealed = (sublet_bytes){0};
  }
  *spare_bytes -= sealed.size;

  if (has_opened(vault, sealed)) {
    free(sealed.bytes);
    return;
  }
  empty(vault);
  vault->has_secrets = given != NULL;
  vault->sealed = sealed;
}

static void open_vault(const sublet_request *request, sublet_vault *vault) {
  const uint64_t began_us = sublet_now_us(request->device);
  if (began_us < vault->retry_at_us) return;
  sublet_account *account = request->task->account;
  if (vault->sealed.bytes != NULL) {
    vault->records = sublet_secrets_open(vault->sealed, account->task);
  }
  sublet_bill_slow_work(request, began_us);

  if (vault->records.bytes != NULL) {
    copy_seal(vault->sealed, vault->seal);
    free(vault->sealed.bytes);
    vault->sealed = (sublet_bytes){0};
    return;
  }
  vault->retry_at_us = began_us + RETRY_INTERVAL_US;
  if (account->has_refused_secrets) return;
  account->has_refused_secrets = true;
  sublet_event_add(request->device, SUBLET_EVENT_SECRETS_REFUSED, account, 0);
  // The tenant's code runs on before the next chores do.
  sublet_seal(request->device->retained);
}

static int32_t find(const sublet_request *request, const char *name, sublet_secret_use use,
                    sublet_bytes *value) {
  sublet_secrets *secrets = sublet_service_state(request->device, "secrets");
  sublet_vault *vault = &secrets->vaults[sublet_slot_of(request->device, request->task)];
  if (!vault->has_secrets) return SUBLET_NOT_FOUND;
  if (vault->records.bytes == NULL) open_vault(request, vault);
  if (vault->records.bytes == NULL) return SUBLET_UNAVAILABLE;
  return sublet_secrets_search(vault->records, name, use, value);
}

static void configure(sublet_device *device, void *state, const cJSON *desired) {
  sublet_secrets *secrets = state;
  secrets->find = find;
  uint32_t spare_bytes = MAX_DEVICE_BLOB_BYTES;
  const cJSON *entries = sublet_json_get(desired, "tasks");
  const cJSON *entry = NULL;
  cJSON_ArrayForEach(entry, entries) {
    sublet_task *task = sublet_task_named(device, sublet_json_get_id(entry, "task"));
    if (task == NULL) continue;
    fill(&secrets->vaults[sublet_slot_of(device, task)], sublet_json_get(entry, "secrets"),
         &spare_bytes);
    // Only new orders are worth a new event, not those that a wake reads back from flash.
    if (device->has_desired) task->account->has_refused_secrets = false;
  }
}

static void remove_task(sublet_device *device, void *state, sublet_task *task) {
  sublet_secrets *secrets = state;
  empty(&secrets->vaults[sublet_slot_of(device, task)]);
}

static void close_vaults(void *state) {
  sublet_secrets *secrets = state;
  for (size_t slot = 0; slot < SUBLET_MAX_TASKS; slot++) {
    empty(&secrets->vaults[slot]);
  }
}

static sublet_call_outcome serve_read(const sublet_request *request) {
  if (!sublet_may(request, "secrets", NULL)) return sublet_answer(request, SUBLET_DENIED);
  char name[SUBLET_NAME_SIZE];
  if (!sublet_read_name(request->buffers[0], name, sizeof name)) {
    return sublet_answer(request, SUBLET_INVALID);
  }

  sublet_bytes value = {0};
  const int32_t failure = find(request, name, SUBLET_SECRET_READ, &value);
  if (failure != 0) return sublet_answer(request, failure);
  if (value.size > request->buffers[1].size) return sublet_answer(request, SUBLET_TOO_LARGE);
  memcpy(request->buffers[1].bytes, value.bytes, value.size);
  return sublet_answer(request, value.size);
}

static const sublet_host_call CALLS[] = {{SUBLET_CALL_SECRET_READ, 2, serve_read}};

const sublet_service sublet_secrets_service = {
    .name = "secrets",
    .state_bytes = sizeof(sublet_secrets),
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
    .configure = configure,
    .remove_task = remove_task,
    .close = close_vaults,
};
