// Vouches for its site's name with two keys that it cannot read.
// sublet:needs service:mac service:sign
import { log, mac, MAC_BYTES, readSecret, sign, SIGNATURE_BYTES, sleepMs } from 'sublet';

const DIGITS = '0123456789abcdef';

const site = new Uint8Array(64);
const result = new Uint8Array(SIGNATURE_BYTES);

function logHex(bytes: Uint8Array): void {
  let line = '';
  for (let i = 0; i < bytes.length; i++) {
    line += DIGITS.charAt(bytes[i] / 16) + DIGITS.charAt(bytes[i] % 16);
  }
  log(line);
}

function vouchFor(message: Uint8Array): void {
  if (mac('stamp', message, result) > 0) logHex(result.subarray(0, MAC_BYTES));
  if (sign('seal', message, result) > 0) {
    logHex(result.subarray(0, 32));
    logHex(result.subarray(32));
  }
}

export function run(): void {
  // Read each time, so that a change in the portal shows at once.
  const size = readSecret('site', site);
  if (size >= 0) vouchFor(site.subarray(0, size));
  else log(`The secret "site" cannot be read: ${size}`);
  sleepMs(1000);
}
