/* Only the key's storage is fake: the crypto is the Linux port's, on OpenSSL. */
#include "crypto.h"
#include "../../../ports/linux/crypto.c" // NOLINT(bugprone-suspicious-include)
#include "basics.h"
#include <openssl/kdf.h>
#include <stdio.h>

enum { POINT_BYTES = sizeof(sublet_public_key), MAX_BLOB_BYTES = 4096 };

fake_crypto crypto;

const char *secrets_example(const char *field) {
  static char text[2048];
  FILE *file = fopen("schemas/examples/secrets.json", "r");
  assert_non_null(file);
  const size_t size = fread(text, 1, sizeof text, file);
  (void)fclose(file);
  cJSON *example = cJSON_ParseWithLength(text, size);
  (void)snprintf(text, sizeof text, "%s",
                 cJSON_GetStringValue(cJSON_GetObjectItem(example, field)));
  cJSON_Delete(example);
  return text;
}

char *identity_load_key(void) {
  crypto.openings++;
  if (crypto.opening_us > 0) count_true_us(crypto.opening_us);
  world.now_us += crypto.signing_us;
  if (crypto.panics) die(SUBLET_RESET_PANIC);
  if (crypto.has_lost_key) return NULL;
  char *pem = NULL;
  const int size = asprintf(&pem, "-----BEGIN %s-----\n%s\n-----END %s-----\n", "PRIVATE KEY",
                            secrets_example("deviceKeyPkcs8"), "PRIVATE KEY");
  return size > 0 ? pem : NULL;
}

static EVP_PKEY *public_key_of(const char *hex) {
  uint8_t point[POINT_BYTES];
  assert_true(sublet_read_hex(hex, point, sizeof point));
  EVP_PKEY *key = EVP_EC_gen("P-256");
  assert_int_equal(EVP_PKEY_set1_encoded_public_key(key, point, sizeof point), 1);
  return key;
}

/* With OpenSSL's own HKDF, as a check on the core's. */
static void derive_for_device(uint8_t sender[POINT_BYTES], uint8_t key[SUBLET_KEY_BYTES]) {
  static const uint8_t INFO[] = "sublet secrets v1";
  EVP_PKEY *own = EVP_EC_gen("P-256");
  EVP_PKEY *device = public_key_of(secrets_example("devicePoint"));
  EVP_PKEY_get_octet_string_param(own, OSSL_PKEY_PARAM_PUB_KEY, sender, POINT_BYTES, NULL);

  uint8_t shared[SUBLET_KEY_BYTES];
  size_t size = SUBLET_KEY_BYTES;
  EVP_PKEY_CTX *exchange = EVP_PKEY_CTX_new(own, NULL);
  EVP_PKEY_derive_init(exchange);
  EVP_PKEY_derive_set_peer(exchange, device);
  assert_int_equal(EVP_PKEY_derive(exchange, shared, &size), 1);

  EVP_PKEY_CTX *hkdf = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, NULL);
  EVP_PKEY_derive_init(hkdf);
  EVP_PKEY_CTX_set_hkdf_md(hkdf, EVP_sha256());
  EVP_PKEY_CTX_set1_hkdf_salt(hkdf, sender, POINT_BYTES);
  EVP_PKEY_CTX_set1_hkdf_key(hkdf, shared, sizeof shared);
  EVP_PKEY_CTX_add1_hkdf_info(hkdf, INFO, sizeof INFO - 1);
  assert_int_equal(EVP_PKEY_derive(hkdf, key, &size), 1);

  EVP_PKEY_CTX_free(hkdf);
  EVP_PKEY_CTX_free(exchange);
  EVP_PKEY_free(device);
  EVP_PKEY_free(own);
}

const char *seal_for(const char *task, const void *records, size_t size) {
  static uint8_t base64[2 * MAX_BLOB_BYTES];
  const uint8_t nonce[SUBLET_NONCE_BYTES] = {0};
  uint8_t blob[MAX_BLOB_BYTES];
  uint8_t key[SUBLET_KEY_BYTES];
  derive_for_device(blob, key);

  int written = 0;
  uint8_t *tag = blob + POINT_BYTES + size;
  EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
  EVP_EncryptInit_ex(cipher, EVP_aes_256_gcm(), NULL, key, nonce);
  EVP_EncryptUpdate(cipher, NULL, &written, (const uint8_t *)task, (int)strlen(task));
  EVP_EncryptUpdate(cipher, blob + POINT_BYTES, &written, records, (int)size);
  EVP_EncryptFinal_ex(cipher, tag, &written);
  assert_int_equal(EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, SUBLET_TAG_BYTES, tag), 1);
  EVP_CIPHER_CTX_free(cipher);

  EVP_EncodeBlock(base64, blob, (int)(POINT_BYTES + size + SUBLET_TAG_BYTES));
  return (const char *)base64;
}

bool is_signed_by(const char *point, const void *message, size_t size, const uint8_t *signature) {
  ECDSA_SIG *pair = ECDSA_SIG_new();
  ECDSA_SIG_set0(pair, BN_bin2bn(signature, 32, NULL), BN_bin2bn(signature + 32, 32, NULL));
  uint8_t *der = NULL;
  const int der_size = i2d_ECDSA_SIG(pair, &der);

  EVP_PKEY *key = public_key_of(point);
  EVP_MD_CTX *context = EVP_MD_CTX_new();
  const bool is_valid = EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
                        EVP_DigestVerify(context, der, (size_t)der_size, message, size) == 1;
  EVP_MD_CTX_free(context);
  EVP_PKEY_free(key);
  OPENSSL_free(der);
  ECDSA_SIG_free(pair);
  return is_valid;
}
