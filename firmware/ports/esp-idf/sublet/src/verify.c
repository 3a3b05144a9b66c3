#include "esp_task_wdt.h"
#include "mbedtls/ecdsa.h"
#include "mbedtls/sha256.h"
#include "sublet/port.h"

enum { NUMBER_BYTES = SUBLET_SIGNATURE_BYTES / 2 };

bool sublet_port_verify(const sublet_public_key *key, const char *message, size_t size,
                        const uint8_t signature[SUBLET_SIGNATURE_BYTES]) {
  /* The core tries each of the image's keys in one step. */
  (void)esp_task_wdt_reset();

  mbedtls_ecp_group curve;
  mbedtls_ecp_point point;
  mbedtls_mpi r;
  mbedtls_mpi s;
  mbedtls_ecp_group_init(&curve);
  mbedtls_ecp_point_init(&point);
  mbedtls_mpi_init(&r);
  mbedtls_mpi_init(&s);

  uint8_t sha256[SUBLET_SHA256_BYTES];
  const bool is_valid =
      mbedtls_sha256((const uint8_t *)message, size, sha256, 0) == 0 &&
      mbedtls_ecp_group_load(&curve, MBEDTLS_ECP_DP_SECP256R1) == 0 &&
      mbedtls_ecp_point_read_binary(&curve, &point, key->point, sizeof key->point) == 0 &&
      mbedtls_ecp_check_pubkey(&curve, &point) == 0 &&
      mbedtls_mpi_read_binary(&r, signature, NUMBER_BYTES) == 0 &&
      mbedtls_mpi_read_binary(&s, signature + NUMBER_BYTES, NUMBER_BYTES) == 0 &&
      mbedtls_ecdsa_verify(&curve, sha256, sizeof sha256, &point, &r, &s) == 0;

  mbedtls_mpi_free(&s);
  mbedtls_mpi_free(&r);
  mbedtls_ecp_point_free(&point);
  mbedtls_ecp_group_free(&curve);
  return is_valid;
}
