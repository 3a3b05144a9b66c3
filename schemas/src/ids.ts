import { z } from 'zod';

const ID_PATTERN = /^[A-Za-z0-9_-]{1,64}$/;
const ID_RULE = 'must be 1 to 64 letters, digits, hyphens or underscores';

const MAC_IN_PAIRS = /^[0-9a-f]{2}([-:. _][0-9a-f]{2}){5}$/i;
const MAC_IN_QUADS = /^[0-9a-f]{4}([-:. ][0-9a-f]{4}){2}$/i;
const MAC_IN_HALVES = /^[0-9a-f]{6}[-:. ][0-9a-f]{6}$/i;
// BSD tools and printf("%x") drop each pair's leading zero.
const MAC_UNPADDED = /^[0-9a-f]{1,2}(:[0-9a-f]{1,2}){5}$/i;

/** Turns a MAC address into its 12 hex digits, and leaves any other text as it is. */
function withoutMacSeparators(text: string): string {
  if (MAC_UNPADDED.test(text)) {
    const octets = text.split(':').map((octet) => octet.padStart(2, '0'));
    return octets.join('');
  }
  const isMac = [MAC_IN_PAIRS, MAC_IN_QUADS, MAC_IN_HALVES].some((form) => form.test(text));
  return isMac ? text.replace(/[^0-9a-f]/gi, '') : text;
}

/** The id of a fleet, tenant, task, tier or tag. */
export const id = z.string().regex(ID_PATTERN, ID_RULE).toLowerCase();

export const deviceId = z
  .string()
  .trim()
  .overwrite(withoutMacSeparators)
  .refine((text) => ID_PATTERN.test(text), `${ID_RULE}, or a MAC address`)
  .toLowerCase()
  .meta({ description: 'An id, or a MAC address in any usual spelling.' });

/** Short, since devices store and report it, and random, so that it says nothing of the module. */
export const programId = z.string().regex(/^[0-9a-f]{16}$/, 'must be 16 hex digits');
