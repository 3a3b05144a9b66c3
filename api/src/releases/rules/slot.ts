import type { ImageFacts } from './image.ts';
import { ImageError, inBytes } from './refusals.ts';

/** The size of `ota_0` and `ota_1` in firmware/ports/esp-idf/partitions.csv. */
export const DEFAULT_SLOT_BYTES = 0x1d0000;

/** Only Sublet's own boards have a partition table that the server knows. */
export function requireFitsSlot(facts: ImageFacts, slotBytes = DEFAULT_SLOT_BYTES): void {
  if (facts.project !== 'sublet' || facts.chip === 'linux' || facts.size <= slotBytes) return;
  throw new ImageError(
    'oversized',
    `The image is oversized: it has ${inBytes(facts.size)}, and a device's slot holds ` +
      `${inBytes(slotBytes)}. Build it with fewer programs, or set SUBLET_SLOT_BYTES if your ` +
      'boards have larger slots.',
  );
}
