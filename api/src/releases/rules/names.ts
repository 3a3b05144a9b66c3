import type { ImageFacts } from './image.ts';
import { ImageError } from './refusals.ts';

const PRINTABLE_ASCII = /^[\x20-\x7e]+$/;
const SET_BY = { version: '--version, or PROJECT_VER', project: 'project() in CMakeLists.txt' };

/** Messages to and from devices carry these, in printable ASCII. */
export function requirePlainNames(facts: ImageFacts): void {
  for (const field of ['version', 'project'] as const) {
    const text = facts[field];
    if (PRINTABLE_ASCII.test(text)) continue;
    const fault = text === '' ? 'is empty' : `${JSON.stringify(text)} is not printable ASCII`;
    throw new ImageError(
      'bad_name',
      `The image's ${field} ${fault}. Set another with ${SET_BY[field]}, and build it again.`,
    );
  }
}
