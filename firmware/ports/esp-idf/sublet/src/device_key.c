/* What services do with the device's own key. The linker drops what none of them uses. */
#include <string.h>

#include "esp_task_wdt.h"
#include "identity.h"
#include "mbedtls/ecdh.h"
#include "mbedtls/gcm.h"
#include "mbedtls/pk.h"
#include "mbedtls/platform_util.h"
#include "random.h"

static bool load_device_key(mbedtls_ecp_group *curve, mbedtls_mpi *scalar,
                            mbedtls_ecp_point *point) {
  char *pem = sublet_identity_load_key();
  if (pem == NULL) return false;
  mbedtls_pk_context key;
  mbedtls_pk_init(&key);

  /* The size of a PEM text counts its terminator. */
  const bool is_loaded = mbedtls_pk_parse_key(&key, (const uint8_t *)pem, strlen(pem) + 1, NULL, 0,
                                              sublet_random_for_mbedtls, NULL) == 0 &&
                         mbedtls_pk_get_type(&key) == MBEDTLS_PK_ECKEY &&
                         mbedtls_ecp_export(mbedtls_pk_ec(key), curve, scalar, point) == 0;

  mbedtls_pk_free(&key);
  sublet_identity_free_secret(pem);
  return is_loaded && curve->id == MBEDTLS_ECP_DP_SECP256R1;
}

bool sublet_port_agree(const sublet_public_key *peer, uint8_t shared[SUBLET_KEY_BYTES]) {
  (void)esp_task_wdt_reset();

  mbedtls_ecp_group curve;
  mbedtls_ecp_point point;
  mbedtls_mpi scalar;
  mbedtls_mpi x;
  mbedtls_ecp_group_init(&curve);
  mbedtls_ecp_point_init(&point);
  mbedtls_mpi_init(&scalar);
  mbedtls_mpi_init(&x);

  const bool has_agreed =
      load_device_key(&curve, &scalar, &point) &&
      mbedtls_ecp_point_read_binary(&curve, &point, peer->point, sizeof peer->point) == 0 &&
      mbedtls_ecp_check_pubkey(&curve, &point) == 0 &&
      mbedtls_ecdh_compute_shared(&curve, &x, &point, &scalar, sublet_random_for_mbedtls, NULL) ==
          0 &&
      mbedtls_mpi_write_binary(&x, shared, SUBLET_KEY_BYTES) == 0;

  mbedtls_mpi_free(&x);
  mbedtls_mpi_free(&scalar);
  mbedtls_ecp_point_free(&point);
  mbedtls_ecp_group_free(&curve);
  return has_agreed;
}

static sublet_signing_key *create_device_signer(void) {
  mbedtls_ecp_group curve;
  mbedtls_ecp_point point;
  mbedtls_mpi scalar;
  mbedtls_ecp_group_init(&curve);
  mbedtls_ecp_point_init(&point);
  mbedtls_mpi_init(&scalar);

  uint8_t bytes[SUBLET_KEY_BYTES];
  const bool is_loaded = load_device_key(&curve, &scalar, &point) &&
                         mbedtls_mpi_write_binary(&scalar, bytes, sizeof bytes) == 0;
  sublet_signing_key *key = is_loaded ? sublet_port_signer_create(bytes) : NULL;

  mbedtls_platform_zeroize(bytes, sizeof bytes);
  mbedtls_mpi_free(&scalar);
  mbedtls_ecp_point_free(&point);
  mbedtls_ecp_group_free(&curve);
  return key;
}

bool sublet_port_sign_as_device(const char *message, size_t size,
                                uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  (void)esp_task_wdt_reset();
  sublet_signing_key *key = create_device_signer();
  const bool is_signed =
      key != NULL && sublet_port_sign(key, (const uint8_t *)message, size, signature);
  sublet_port_signer_destroy(key);
  return is_signed;
}

bool sublet_port_decrypt(const uint8_t key[SUBLET_KEY_BYTES], const char *associated,
                         const uint8_t *sealed, size_t size, uint8_t *plain) {
  const uint8_t nonce[SUBLET_NONCE_BYTES] = {0};
  mbedtls_gcm_context cipher;
  mbedtls_gcm_init(&cipher);
  const bool is_genuine =
      mbedtls_gcm_setkey(&cipher, MBEDTLS_CIPHER_ID_AES, key, 8 * SUBLET_KEY_BYTES) == 0 &&
      mbedtls_gcm_auth_decrypt(&cipher, size, nonce, sizeof nonce, (const uint8_t *)associated,
                               strlen(associated), sealed + size, SUBLET_TAG_BYTES, sealed,
                               plain) == 0;
  mbedtls_gcm_free(&cipher);
  return is_genuine;
}
