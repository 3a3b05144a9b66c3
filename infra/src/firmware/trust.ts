// What an image demands of an update. It is compiled in, so no server can change it.
import { type Key, publicPoint } from '@sublet/api/releases/rules/keys';

export const PROJECT = 'sublet';

export interface Trust {
  /** An update must be signed by one of them. With none, the image takes no update. */
  trustedKeys?: Key[];
  /** An update must have this one, or a higher one. */
  securityVersion?: number;
}

/** C that defines `sublet_image_release_keys` and their count. It holds only public points. */
export function releaseKeysSource(keys: Key[] = []): string {
  const points = new Set(keys.map((key) => [...publicPoint(key)].join(', ')));
  // C has no empty array.
  const rows = (points.size > 0 ? [...points] : ['0']).map((point) => `    {{${point}}},\n`);
  return `#include "sublet/port.h"

const sublet_public_key sublet_image_release_keys[] = {
${rows.join('')}};
const size_t sublet_image_release_key_count = ${points.size};
`;
}
