#include "image.h"

#include <stdio.h>

#include "esp_app_desc.h"
#include "esp_ota_ops.h"
#include "sublet/limits.h"

/* The build generates these. */
extern const sublet_public_key sublet_image_release_keys[];
extern const size_t sublet_image_release_key_count;

static bool is_on_trial(void) {
  esp_ota_img_states_t state;
  return esp_ota_get_state_partition(esp_ota_get_running_partition(), &state) == ESP_OK &&
         state == ESP_OTA_IMG_PENDING_VERIFY;
}

sublet_image sublet_image_describe(void) {
  static char digest[SUBLET_DIGEST_SIZE];
  const esp_app_desc_t *app = esp_app_get_description();
  /* esp_app_get_elf_sha256 gives only the first few digits. */
  for (size_t i = 0; i < sizeof app->app_elf_sha256; i++) {
    (void)snprintf(digest + 2 * i, sizeof "ff", "%02x", app->app_elf_sha256[i]);
  }
  const esp_partition_t *spare = esp_ota_get_next_update_partition(NULL);
  return (sublet_image){
      .chip = CONFIG_IDF_TARGET,
      .version = app->version,
      .digest = digest,
      .programs = sublet_image_programs,
      .program_count = sublet_image_program_count,
      .project = app->project_name,
      .security_version = app->secure_version,
      .release_keys = sublet_image_release_keys,
      .release_key_count = sublet_image_release_key_count,
      .slot_bytes = spare != NULL ? spare->size : 0,
      .is_on_trial = is_on_trial(),
  };
}
