/* What the services need, on OpenSSL. Its free functions wipe keys. */
#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <stdlib.h>
#include <string.h>

#include "identity.h"

enum { MAX_DER_SIGNATURE_BYTES = 72 };

static EVP_PKEY *load_device_key(void) {
  char *pem = identity_load_key();
  if (pem == NULL) return NULL;
  BIO *source = BIO_new_mem_buf(pem, -1);
  // The empty password keeps OpenSSL from asking for one at the terminal.
  EVP_PKEY *key = source != NULL ? PEM_read_bio_PrivateKey(source, NULL, NULL, "") : NULL;
  BIO_free(source);
  OPENSSL_cleanse(pem, strlen(pem));
  free(pem);
  return key;
}

bool sublet_port_agree(const sublet_public_key *peer, uint8_t shared[SUBLET_KEY_BYTES]) {
  EVP_PKEY *own = load_device_key();
  EVP_PKEY *theirs = EVP_PKEY_new();
  EVP_PKEY_CTX *context = own != NULL ? EVP_PKEY_CTX_new(own, NULL) : NULL;
  size_t size = SUBLET_KEY_BYTES;

  const bool has_agreed =
      context != NULL && theirs != NULL && EVP_PKEY_copy_parameters(theirs, own) == 1 &&
      EVP_PKEY_set1_encoded_public_key(theirs, peer->point, sizeof peer->point) == 1 &&
      EVP_PKEY_derive_init(context) == 1 && EVP_PKEY_derive_set_peer(context, theirs) == 1 &&
      EVP_PKEY_derive(context, shared, &size) == 1 && size == SUBLET_KEY_BYTES;

  EVP_PKEY_CTX_free(context);
  EVP_PKEY_free(theirs);
  EVP_PKEY_free(own);
  return has_agreed;
}

bool sublet_port_decrypt(const uint8_t key[SUBLET_KEY_BYTES], const char *associated,
                         const uint8_t *sealed, size_t size, uint8_t *plain) {
  static const uint8_t NONCE[SUBLET_NONCE_BYTES] = {0};
  uint8_t tag[SUBLET_TAG_BYTES];
  memcpy(tag, sealed + size, sizeof tag);
  EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
  int written = 0;

  const bool is_genuine =
      context != NULL && EVP_DecryptInit_ex(context, EVP_aes_256_gcm(), NULL, key, NONCE) == 1 &&
      EVP_DecryptUpdate(context, NULL, &written, (const uint8_t *)associated,
                        (int)strlen(associated)) == 1 &&
      EVP_DecryptUpdate(context, plain, &written, sealed, (int)size) == 1 &&
      EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_GCM_SET_TAG, sizeof tag, tag) == 1 &&
      EVP_DecryptFinal_ex(context, plain + written, &written) == 1;

  EVP_CIPHER_CTX_free(context);
  return is_genuine;
}

sublet_mac_key *sublet_port_mac_create(const uint8_t *key, size_t size) {
  char digest[] = "SHA256";
  const OSSL_PARAM parameters[] = {
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest, 0),
      OSSL_PARAM_construct_end(),
  };
  EVP_MAC *hmac = EVP_MAC_fetch(NULL, "HMAC", NULL);
  EVP_MAC_CTX *keyed = hmac != NULL ? EVP_MAC_CTX_new(hmac) : NULL;
  EVP_MAC_free(hmac);
  if (keyed != NULL && EVP_MAC_init(keyed, key, size, parameters) == 1) {
    return (sublet_mac_key *)keyed;
  }
  EVP_MAC_CTX_free(keyed);
  return NULL;
}

bool sublet_port_mac(const sublet_mac_key *key, const uint8_t *message, size_t size,
                     uint8_t mac[SUBLET_SHA256_BYTES]) {
  EVP_MAC_CTX *scratch = EVP_MAC_CTX_dup((const EVP_MAC_CTX *)key);
  size_t written = 0;
  const bool is_done = scratch != NULL && EVP_MAC_update(scratch, message, size) == 1 &&
                       EVP_MAC_final(scratch, mac, &written, SUBLET_SHA256_BYTES) == 1;
  EVP_MAC_CTX_free(scratch);
  return is_done;
}

void sublet_port_mac_destroy(sublet_mac_key *key) {
  EVP_MAC_CTX_free((EVP_MAC_CTX *)key);
}

/* OpenSSL wipes the copies that it makes of a number only if that is marked as secure. */
static OSSL_PARAM *describe_scalar(const uint8_t scalar[SUBLET_KEY_BYTES]) {
  BIGNUM *number = BN_secure_new();
  OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
  const bool is_built =
      number != NULL && builder != NULL && BN_bin2bn(scalar, SUBLET_KEY_BYTES, number) != NULL &&
      OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, "P-256", 0) == 1 &&
      OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_PRIV_KEY, number) == 1;
  OSSL_PARAM *parameters = is_built ? OSSL_PARAM_BLD_to_param(builder) : NULL;
  OSSL_PARAM_BLD_free(builder);
  BN_clear_free(number);
  return parameters;
}

static bool is_in_range(EVP_PKEY *key) {
  EVP_PKEY_CTX *context = EVP_PKEY_CTX_new(key, NULL);
  const bool is_valid = context != NULL && EVP_PKEY_private_check(context) == 1;
  EVP_PKEY_CTX_free(context);
  return is_valid;
}

sublet_signing_key *sublet_port_signer_create(const uint8_t scalar[SUBLET_KEY_BYTES]) {
  OSSL_PARAM *parameters = describe_scalar(scalar);
  EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
  EVP_PKEY *key = NULL;
  const bool is_valid =
      parameters != NULL && context != NULL && EVP_PKEY_fromdata_init(context) == 1 &&
      EVP_PKEY_fromdata(context, &key, EVP_PKEY_KEYPAIR, parameters) == 1 && is_in_range(key);
  EVP_PKEY_CTX_free(context);
  OSSL_PARAM_free(parameters);
  if (is_valid) return (sublet_signing_key *)key;
  EVP_PKEY_free(key);
  return NULL;
}

static bool decode_signature(const uint8_t *der, size_t size,
                             uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  enum { HALF = SUBLET_SIGNATURE_BYTES / 2 };
  ECDSA_SIG *pair = d2i_ECDSA_SIG(NULL, &der, (long)size);
  const bool is_done = pair != NULL &&
                       BN_bn2binpad(ECDSA_SIG_get0_r(pair), signature, HALF) == HALF &&
                       BN_bn2binpad(ECDSA_SIG_get0_s(pair), signature + HALF, HALF) == HALF;
  ECDSA_SIG_free(pair);
  return is_done;
}

bool sublet_port_sign(sublet_signing_key *key, const uint8_t *message, size_t size,
                      uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  uint8_t der[MAX_DER_SIGNATURE_BYTES];
  size_t der_size = sizeof der;
  EVP_MD_CTX *scratch = EVP_MD_CTX_new();
  const bool is_signed =
      scratch != NULL &&
      EVP_DigestSignInit(scratch, NULL, EVP_sha256(), NULL, (EVP_PKEY *)key) == 1 &&
      EVP_DigestSign(scratch, der, &der_size, message, size) == 1;
  EVP_MD_CTX_free(scratch);
  return is_signed && decode_signature(der, der_size, signature);
}

void sublet_port_signer_destroy(sublet_signing_key *key) {
  EVP_PKEY_free((EVP_PKEY *)key);
}

bool sublet_port_sign_as_device(const char *message, size_t size,
                                uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  EVP_PKEY *key = load_device_key();
  const bool is_signed = key != NULL && sublet_port_sign((sublet_signing_key *)key,
                                                         (const uint8_t *)message, size, signature);
  EVP_PKEY_free(key);
  return is_signed;
}
