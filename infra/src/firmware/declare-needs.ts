import { NEEDS_SECTION } from '@sublet/api/programs/rules/needs';

const NEEDS_LINE = /^\uFEFF?[ \t]*\/\/[ \t]*sublet:needs\b(.*)$/gm;
const CUSTOM_SECTION_ID = 0;

function withSize(content: Buffer): Buffer {
  const leb128 = [];
  let rest = content.length;
  for (; rest >= 0x80; rest >>>= 7) leb128.push((rest & 0x7f) | 0x80);
  return Buffer.concat([Buffer.from([...leb128, rest]), content]);
}

/** Adds a section with the source's `// sublet:needs` lines. `inspectModule` checks their words. */
export function declareNeeds(wasm: Uint8Array, source: string): Uint8Array {
  const lines = [...source.matchAll(NEEDS_LINE)].map(([, needs = '']) => needs.trim());
  if (lines.length === 0) return wasm;

  const content = [withSize(Buffer.from(NEEDS_SECTION)), Buffer.from(lines.join(' '))];
  return Buffer.concat([wasm, Buffer.from([CUSTOM_SECTION_ID]), withSize(Buffer.concat(content))]);
}
