/*
 * The chip's generator is truly random only while the radio or the ADC's noise feeds it. The radio
 * is often off and the ADC is the product's, so the ADC seeds a generator in software once a boot.
 */
#include "random.h"

#include "bootloader_random.h"
#include "esp_err.h"
#include "esp_random.h"
#include "mbedtls/ctr_drbg.h"
#include "sublet/port.h"

static mbedtls_ctr_drbg_context generator;

/* Later calls only add to the first seed, so they do no harm with the radio off. */
static int read_hardware(void *unused, unsigned char *bytes, size_t size) {
  (void)unused;
  esp_fill_random(bytes, size);
  return 0;
}

void sublet_random_init(void) {
  mbedtls_ctr_drbg_init(&generator);
  bootloader_random_enable();
  ESP_ERROR_CHECK(mbedtls_ctr_drbg_seed(&generator, read_hardware, NULL, NULL, 0));
  bootloader_random_disable();
}

void sublet_port_random(void *bytes, size_t size) {
  for (size_t done = 0; done < size; done += MBEDTLS_CTR_DRBG_MAX_REQUEST) {
    size_t left = size - done;
    size_t part = left < MBEDTLS_CTR_DRBG_MAX_REQUEST ? left : MBEDTLS_CTR_DRBG_MAX_REQUEST;
    ESP_ERROR_CHECK(mbedtls_ctr_drbg_random(&generator, (unsigned char *)bytes + done, part));
  }
}

int sublet_random_for_mbedtls(void *unused, unsigned char *bytes, size_t size) {
  (void)unused;
  sublet_port_random(bytes, size);
  return 0;
}
