import { grant, MAX_GRANTS } from '@sublet/schemas/grants';
import { ModuleError, quoted } from './refusals.ts';

/** A custom section of text: the grants that a program asks for, with spaces between them. */
export const NEEDS_SECTION = 'sublet.needs';
const MAX_NEEDS_BYTES = 4096;

/** Zero is among them, since C ends a string with one. */
const SEPARATORS = /[ \t\r\n\0]+/;

/** Sorted, and each once. Linkers may leave several such sections. */
export function readNeeds(sections: readonly Uint8Array[]): string[] {
  const size = sections.reduce((total, section) => total + section.length, 0);
  if (size > MAX_NEEDS_BYTES) {
    throw new ModuleError(`Its needs take ${size} bytes, and the limit is ${MAX_NEEDS_BYTES}.`);
  }

  const words = sections.flatMap((section) => new TextDecoder().decode(section).split(SEPARATORS));
  const needs = [...new Set(words)].filter((word) => word !== '').sort();
  for (const need of needs) {
    const [issue] = grant.safeParse(need).error?.issues ?? [];
    if (issue) throw new ModuleError(`The need ${quoted(need)} ${issue.message}, in lower case.`);
  }
  if (needs.length > MAX_GRANTS) {
    throw new ModuleError(`It declares ${needs.length} needs, and the limit is ${MAX_GRANTS}.`);
  }
  return needs;
}
