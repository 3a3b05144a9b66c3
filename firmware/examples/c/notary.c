/* Vouches for its site's name with two keys that it cannot read. */
// sublet:needs service:mac service:sign
#include "sublet.h"

/* At most 60 bytes, to fit a line. */
static void log_hex(const uint8_t *bytes, size_t size) {
  char line[SUBLET_MAX_LOG_BYTES];
  for (size_t i = 0; i < size; i++) {
    line[2 * i] = "0123456789abcdef"[bytes[i] / 16];
    line[2 * i + 1] = "0123456789abcdef"[bytes[i] % 16];
  }
  sublet_log_bytes(line, 2 * size);
}

static void vouch_for(const char *site, size_t size) {
  uint8_t mac[SUBLET_MAC_BYTES];
  if (sublet_mac("stamp", site, size, mac) > 0) log_hex(mac, sizeof mac);

  uint8_t signature[SUBLET_SIGNATURE_BYTES];
  if (sublet_sign("seal", site, size, signature) > 0) {
    log_hex(signature, 32);
    log_hex(signature + 32, 32);
  }
}

void run(void) {
  /* Read each time, so that a change in the portal shows at once. */
  char site[64];
  const int32_t size = sublet_secret_read("site", site, sizeof site);
  if (size >= 0) {
    vouch_for(site, (size_t)size);
  } else {
    sublet_log_number("The secret \"site\" cannot be read:", size);
  }
  sublet_sleep_ms(1000);
}
