#include "trusted.h"
#include "basics.h"
#include "services.h"
#include <string.h>

typedef struct {
  const char *grant;
  sublet_secret_use use;
  uint32_t result_bytes;
  uint32_t interval_us;
} operation;

static const operation MAC = {"mac", SUBLET_SECRET_MAC, SUBLET_SHA256_BYTES,
                              SUBLET_SECOND_US / SUBLET_MACS_PER_SECOND};
static const operation SIGN = {"sign", SUBLET_SECRET_SIGN, SUBLET_SIGNATURE_BYTES,
                               SUBLET_SECOND_US / SUBLET_SIGNATURES_PER_SECOND};

static sublet_trusted_client *client_of(const sublet_device *device, void *state,
                                        const sublet_task *task) {
  sublet_trusted *trusted = state;
  return &trusted->clients[sublet_slot_of(device, task)];
}

/* The count is the task's and not a sandbox's, so that a new child brings no new allowance. */
static bool is_flooding(sublet_trusted_client *client, const operation *asked, uint64_t now_us) {
  client->paced_until_us = sublet_max(client->paced_until_us, now_us) + asked->interval_us;
  if (client->paced_until_us <= now_us + SUBLET_BURST_SECONDS * SUBLET_SECOND_US) return false;
  // The ban takes over. If an operator clears it, the task starts level.
  client->paced_until_us = 0;
  return true;
}

static int32_t perform(const sublet_request *request, sublet_trusted_client *client,
                       const operation *asked) {
  if (!sublet_may(request, "service", asked->grant)) return SUBLET_DENIED;
  char name[SUBLET_NAME_SIZE];
  if (!sublet_read_name(request->buffers[0], name, sizeof name)) return SUBLET_INVALID;
  const sublet_bytes message = request->buffers[1];
  const sublet_bytes output = request->buffers[2];
  if (message.size > SUBLET_MAX_TRUSTED_MESSAGE_BYTES || output.size < asked->result_bytes) {
    return SUBLET_TOO_LARGE;
  }

  const int32_t failure = sublet_session_enter(request, client, name, asked->use);
  if (failure != 0) return failure;

  // The caller sees only a finished result, even if its buffers overlap.
  uint8_t scratch[SUBLET_SIGNATURE_BYTES];
  const sublet_session *session = client->sessions;
  const bool is_done =
      asked->use == SUBLET_SECRET_MAC
          ? sublet_port_mac(session->mac_key, message.bytes, message.size, scratch)
          : sublet_port_sign(session->signing_key, message.bytes, message.size, scratch);
  if (is_done) memcpy(output.bytes, scratch, asked->result_bytes);
  sublet_wipe(scratch, sizeof scratch);
  return is_done ? (int32_t)asked->result_bytes : SUBLET_UNAVAILABLE;
}

static sublet_call_outcome serve(const sublet_request *request, const operation *asked) {
  sublet_trusted_client *client = client_of(request->device, request->state, request->task);
  const uint64_t began_us = sublet_now_us(request->device);
  if (is_flooding(client, asked, began_us)) {
    return sublet_trap_caller(request, SUBLET_TRAP_CALL_FLOOD);
  }
  const int32_t result = perform(request, client, asked);
  sublet_bill_slow_work(request, began_us);
  return sublet_answer(request, result);
}

static sublet_call_outcome serve_mac(const sublet_request *request) {
  return serve(request, &MAC);
}

static sublet_call_outcome serve_sign(const sublet_request *request) {
  return serve(request, &SIGN);
}

/* The secrets service comes earlier in the image's list, and so has seen these orders already. */
static void configure(sublet_device *device, void *state, const struct cJSON *desired) {
  (void)desired;
  sublet_trusted *trusted = state;
  const sublet_secrets *secrets = sublet_service_state(device, "secrets");
  for (size_t slot = 0; secrets != NULL && slot < SUBLET_MAX_TASKS; slot++) {
    sublet_trusted_client *client = &trusted->clients[slot];
    if (client->generation != secrets->vaults[slot].generation) sublet_sessions_drop(client, NULL);
    client->generation = secrets->vaults[slot].generation;
  }
}

static void end_sandbox(sublet_device *device, void *state, sublet_task *task,
                        const sublet_sandbox *sandbox) {
  sublet_sessions_drop(client_of(device, state, task), sandbox);
}

/* Its sessions have gone with its sandboxes. */
static void remove_task(sublet_device *device, void *state, sublet_task *task) {
  client_of(device, state, task)->paced_until_us = 0;
}

static const sublet_host_call CALLS[] = {
    {SUBLET_CALL_MAC, 3, serve_mac},
    {SUBLET_CALL_SIGN, 3, serve_sign},
};

const sublet_service sublet_trusted_service = {
    .name = "trusted",
    .state_bytes = sizeof(sublet_trusted),
    .calls = CALLS,
    .call_count = sizeof CALLS / sizeof *CALLS,
    .configure = configure,
    .end_sandbox = end_sandbox,
    .remove_task = remove_task,
};
