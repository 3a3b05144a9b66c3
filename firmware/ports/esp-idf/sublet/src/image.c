#include "image.h"

#include <stdio.h>

#include "esp_app_desc.h"
#include "esp_ota_ops.h"
#include "sublet/limits.h"

sublet_image sublet_image_describe(void) {
  static char digest[SUBLET_DIGEST_SIZE];
  const esp_app_desc_t *app = esp_app_get_description();
  /* esp_app_get_elf_sha256 gives only the first few digits. */
  for (size_t i = 0; i < sizeof app->app_elf_sha256; i++) {
    (void)snprintf(digest + 2 * i, sizeof "ff", "%02x", app->app_elf_sha256[i]);
  }
  return (sublet_image){
      .chip = CONFIG_IDF_TARGET,
      .version = app->version,
      .digest = digest,
      .programs = sublet_image_programs,
      .program_count = sublet_image_program_count,
  };
}

void sublet_image_confirm(void) {
  esp_ota_img_states_t state;
  if (esp_ota_get_state_partition(esp_ota_get_running_partition(), &state) != ESP_OK) return;
  if (state != ESP_OTA_IMG_PENDING_VERIFY) return;
  ESP_ERROR_CHECK_WITHOUT_ABORT(esp_ota_mark_app_valid_cancel_rollback());
}
