#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>

#include "sublet/port.h"

enum { NUMBER_BYTES = SUBLET_SIGNATURE_BYTES / 2 };

/* NULL if the point is not on the curve. */
static EVP_PKEY *import_key(sublet_public_key key) {
  char curve[] = "P-256";
  OSSL_PARAM parameters[] = {
      OSSL_PARAM_construct_utf8_string(OSSL_PKEY_PARAM_GROUP_NAME, curve, 0),
      OSSL_PARAM_construct_octet_string(OSSL_PKEY_PARAM_PUB_KEY, key.point, sizeof key.point),
      OSSL_PARAM_construct_end(),
  };
  EVP_PKEY *imported = NULL;
  EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(NULL, "EC", NULL);
  if (context != NULL && EVP_PKEY_fromdata_init(context) == 1) {
    (void)EVP_PKEY_fromdata(context, &imported, EVP_PKEY_PUBLIC_KEY, parameters);
  }
  EVP_PKEY_CTX_free(context);
  return imported;
}

/* OpenSSL takes a signature only as DER. Gives its size, which is not positive on failure. */
static int encode(const uint8_t signature[SUBLET_SIGNATURE_BYTES], uint8_t **der) {
  ECDSA_SIG *pair = ECDSA_SIG_new();
  BIGNUM *r = BN_bin2bn(signature, NUMBER_BYTES, NULL);
  BIGNUM *s = BN_bin2bn(signature + NUMBER_BYTES, NUMBER_BYTES, NULL);
  int size = 0;
  if (pair != NULL && ECDSA_SIG_set0(pair, r, s) == 1) {
    size = i2d_ECDSA_SIG(pair, der);
  } else {
    BN_free(r);
    BN_free(s);
  }
  ECDSA_SIG_free(pair);
  return size;
}

bool sublet_port_verify(const sublet_public_key *key, const char *message, size_t size,
                        const uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  uint8_t *der = NULL;
  const int der_size = encode(signature, &der);
  EVP_PKEY *imported = import_key(*key);
  EVP_MD_CTX *context = EVP_MD_CTX_new();

  const bool is_valid =
      der_size > 0 && imported != NULL && context != NULL &&
      EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, imported) == 1 &&
      EVP_DigestVerify(context, der, (size_t)der_size, (const uint8_t *)message, size) == 1;

  EVP_MD_CTX_free(context);
  EVP_PKEY_free(imported);
  OPENSSL_free(der);
  return is_valid;
}
