/*
 * Everything that the core needs from a platform, apart from standard C and cJSON.
 * The core calls these from one thread, the dispatcher's, unless a comment says otherwise.
 */
#ifndef SUBLET_PORT_H
#define SUBLET_PORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Clock */

/* Never falls during one boot. */
uint64_t sublet_port_clock_us(void);

/* Zero until the time of day is known. */
uint64_t sublet_port_unix_ms(void);

/* Idles until the clock reads `until_us`, or until sublet_port_poll has something to give. */
void sublet_port_wait(uint64_t until_us);

/* Crypto */

/* Unpredictable even when the radio is off: epochs are drawn from it. */
void sublet_port_random(void *bytes, size_t size);

/* A P-256 public key, uncompressed: 4, X and Y. */
typedef struct {
  uint8_t point[65];
} sublet_public_key;

enum { SUBLET_SHA256_BYTES = 32, SUBLET_SIGNATURE_BYTES = 64 };

/* ECDSA over the SHA-256 of `message`. The signature is R and S, big-endian. */
bool sublet_port_verify(const sublet_public_key *key, const char *message, size_t size,
                        const uint8_t signature[SUBLET_SIGNATURE_BYTES]);

/* Only services call the rest of these. Each wipes its own scratch. */

/* Signs what sublet_port_verify checks, with the device's own TLS key. */
bool sublet_port_sign_as_device(const char *message, size_t size,
                                uint8_t signature[SUBLET_SIGNATURE_BYTES]);

enum { SUBLET_KEY_BYTES = 32, SUBLET_NONCE_BYTES = 12, SUBLET_TAG_BYTES = 16 };

/* The X coordinate of ECDH with the device's own TLS key. False if `peer` is not on the curve. */
bool sublet_port_agree(const sublet_public_key *peer, uint8_t shared[SUBLET_KEY_BYTES]);

/*
 * AES-256-GCM with a nonce of zeros, for a key that seals only once. The tag follows the `size`
 * bytes of `sealed`. If this fails, `plain` may hold anything.
 */
bool sublet_port_decrypt(const uint8_t key[SUBLET_KEY_BYTES], const char *associated,
                         const uint8_t *sealed, size_t size, uint8_t *plain);

/* Keys that are set up for use. They hold no lock. Destroying wipes one, and accepts NULL. */
typedef struct sublet_mac_key sublet_mac_key;
typedef struct sublet_signing_key sublet_signing_key;

/* HMAC-SHA-256, with a key of any size. NULL if there is not enough memory. */
sublet_mac_key *sublet_port_mac_create(const uint8_t *key, size_t size);
bool sublet_port_mac(const sublet_mac_key *key, const uint8_t *message, size_t size,
                     uint8_t mac[SUBLET_SHA256_BYTES]);
void sublet_port_mac_destroy(sublet_mac_key *key);

/* Signs what sublet_port_verify checks. NULL also if the scalar is not a P-256 private key. */
sublet_signing_key *sublet_port_signer_create(const uint8_t scalar[SUBLET_KEY_BYTES]);
bool sublet_port_sign(sublet_signing_key *key, const uint8_t *message, size_t size,
                      uint8_t signature[SUBLET_SIGNATURE_BYTES]);
void sublet_port_signer_destroy(sublet_signing_key *key);

/* Storage. Keys have at most 15 characters. */

typedef enum {
  SUBLET_LOAD_OK,
  SUBLET_LOAD_MISSING,
  SUBLET_LOAD_FAILED,
} sublet_load_result;

/* On success `*data` is from malloc, with a zero after its `*size` bytes. The caller frees it. */
sublet_load_result sublet_port_load(const char *key, char **data, size_t *size);

/* After a power cut the key holds the old value or the new one, whole. */
bool sublet_port_store(const char *key, const void *data, size_t size);

/* Erasing a missing key succeeds. */
bool sublet_port_erase(const char *key);

/* Transport. None of it blocks, except sublet_port_disconnect, briefly. */

typedef enum {
  SUBLET_CHANNEL_REPORT,
  SUBLET_CHANNEL_STATUS,
  SUBLET_CHANNEL_DESIRED,
  SUBLET_CHANNEL_ACK,
  SUBLET_CHANNEL_FETCH,
  SUBLET_CHANNEL_CHUNK,
  SUBLET_CHANNEL_DATA,
} sublet_channel;

/* NULL stands for the factory's value. The strings last only for the call. */
typedef struct {
  const char *broker_url;
  const char *certificate_pem;
  const char *wifi_ssid;
  const char *wifi_password;
} sublet_link_settings;

typedef enum {
  /* The broker has confirmed the subscriptions to `desired`, `ack` and `chunk`. */
  SUBLET_LINK_UP,
  /* The attempt failed, or the connection ended. */
  SUBLET_LINK_DOWN,
  SUBLET_LINK_MESSAGE,
  /* A message over SUBLET_MAX_INCOMING_BYTES was dropped. */
  SUBLET_LINK_OVERSIZED,
} sublet_link_event_kind;

typedef struct {
  sublet_link_event_kind kind;
  sublet_channel channel;
  /* A whole message, from malloc, with a zero after its `size` bytes. The core frees it. */
  char *payload;
  size_t size;
} sublet_link_event;

/*
 * Begins one attempt, with a clean session and `will` on the status topic. The port never retries:
 * the core times attempts out, backs off, and calls sublet_port_disconnect between two.
 */
void sublet_port_connect(const sublet_link_settings *settings, const char *will);

/* Ends the connection or the attempt cleanly, and drops whatever is queued in either direction. */
void sublet_port_disconnect(void);

/* Copies the message, and sends it at QoS 1. False if it is not connected, or has no room. */
bool sublet_port_publish(sublet_channel channel, const char *payload, size_t size);

/* Whether it is connected, and the broker has confirmed all that was published since. */
bool sublet_port_is_drained(void);

/* Gives the oldest event, if there is one. */
bool sublet_port_poll(sublet_link_event *event);

/* Task switching. A context is a stack on which one tenant's code runs. */

typedef struct sublet_context sublet_context;

/*
 * `entry` first runs at sublet_port_context_resume, and never returns. It has `stack_bytes` to
 * itself: the port adds what interrupts, switching and the C library's leaf functions need.
 * NULL if there is not enough memory.
 */
sublet_context *sublet_port_context_create(void (*entry)(void *), void *argument,
                                           size_t stack_bytes);

/*
 * Runs the context until it leaves, or is stopped by force when the clock reads `until_us`. Gives
 * the microseconds of that for which other work, such as the network's, had the CPU.
 */
uint32_t sublet_port_context_resume(sublet_context *context, uint64_t until_us);

/* Called in a context: hands the CPU back to the dispatcher, and returns at the next resume. */
void sublet_port_context_leave(void);

/* Wipes and frees the stack of a context that is not running. */
void sublet_port_context_destroy(sublet_context *context);

/* Image slots. The spare one is whichever is not running. */

/* Erases what it needs to. `offset` is a multiple of SUBLET_CHUNK_BYTES, and may come again. */
bool sublet_port_slot_write(uint32_t offset, const uint8_t *bytes, size_t size);

/* Of the first `size` bytes, as they read back. */
bool sublet_port_slot_sha256(uint32_t size, uint8_t sha256[SUBLET_SHA256_BYTES]);

/*
 * The next boot runs the spare slot, on trial. Any reset before sublet_port_image_confirm then goes
 * back to this image. False, with nothing changed, if the bootloader would not run it.
 */
bool sublet_port_slot_activate(uint32_t size);

/* Ends the running image's trial: it stays. */
bool sublet_port_image_confirm(void);

/* A SHA-256 of the running slot as it reads from flash, from its start. It holds no lock. */
typedef struct sublet_image_hash sublet_image_hash;

/* NULL if the slot cannot be opened, or there is not enough memory. Destroying accepts NULL. */
sublet_image_hash *sublet_port_image_hash_create(void);
/* Takes in the next `size` bytes. `*added` is less than that where the slot ends. */
bool sublet_port_image_hash_add(sublet_image_hash *hash, uint32_t size, uint32_t *added);
bool sublet_port_image_hash_finish(sublet_image_hash *hash, uint8_t sha256[SUBLET_SHA256_BYTES]);
void sublet_port_image_hash_destroy(sublet_image_hash *hash);

/* Power. Both keep retained memory. */

_Noreturn void sublet_port_deep_sleep(uint32_t duration_ms);
_Noreturn void sublet_port_restart(void);

/* Diagnosis */

typedef struct {
  /* Zero where the platform has no such figure. */
  int32_t signal_dbm;
  uint32_t free_heap_bytes;
  uint32_t lowest_free_heap_bytes;
} sublet_health;

sublet_health sublet_port_health(void);

/*
 * A line for the console, in printable ASCII. `kind` is "log" for a task's own output, or else an
 * event's kind. `task` may be NULL. A slow console must drop lines, not hold the dispatcher up.
 */
void sublet_port_log(const char *kind, const char *task, const char *text);

#endif
