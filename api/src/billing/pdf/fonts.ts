import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import type * as Fontkit from 'fontkit';
import { unpackWoff } from './woff.ts';

// Fonts and their parser are loaded when first needed: most processes never print.
const require = createRequire(import.meta.url);

export type Weight = 400 | 700;

/** Fontsource cuts a family into small files, each for some ranges of characters. */
export interface Face {
  family: string;
  subset: string;
}

/** Text in one face. Without a face, it cannot be printed. */
export interface Run {
  text: string;
  face: Face | undefined;
}

const EUROPEAN = 'noto-sans';
const JAPANESE = 'noto-sans-jp';
const CHINESE = 'noto-sans-sc';
const KOREAN = 'nanum-gothic';

export const LATIN_FACE: Face = { family: EUROPEAN, subset: 'latin' };

const KANA = /[\p{sc=Hiragana}\p{sc=Katakana}]/u;
// The fonts have these letters, but setting them takes reordering that is not done here.
const NEEDS_SHAPING = /\p{scx=Devanagari}(?<!\p{scx=Latin})/u;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;
const BLANK = /[\p{Cc}\p{White_Space}]/gu;

function remembered<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => {
    const value = known.get(key) ?? compute(key);
    known.set(key, value);
    return value;
  };
}

function fontFile({ family, subset }: Face, weight: Weight): string {
  return require.resolve(`@fontsource/${family}/files/${family}-${subset}-${weight}-normal.woff`);
}

const unpacked = remembered((file: string) => unpackWoff(readFileSync(file)));

/** Bytes, not a parsed font: fontkit's would carry one document's glyph cache into the next. */
export function fontBytes(face: Face, weight: Weight): Buffer {
  return unpacked(fontFile(face, weight));
}

/** From CSS's "U+0100-02BA,U+2020". */
function patternOf(unicodeRange: string): RegExp {
  const ranges = unicodeRange.replaceAll(/(?:U\+)?([0-9a-f]+),?\s*/gi, '\\u{$1}');
  return new RegExp(`[${ranges}]`, 'u');
}

const subsetsOf = remembered((family: string) => {
  const ranges = require(`@fontsource/${family}/unicode.json`) as Record<string, string>;
  // Reversed, the most common characters come first.
  return Object.entries(ranges)
    .reverse()
    .map(([name, range]) => ({
      face: { family, subset: name.replaceAll(/[[\]]/g, '') },
      claims: patternOf(range),
    }));
});

const codePointsIn = remembered((face: Face) => {
  const fontkit = require('fontkit') as typeof Fontkit;
  const font = fontkit.create(fontBytes(face, 400)) as Fontkit.Font;
  return new Set(font.characterSet.filter((codePoint) => font.hasGlyphForCodePoint(codePoint)));
});

function faceFor(character: string, families: string[]): Face | undefined {
  if (NEEDS_SHAPING.test(character)) return undefined;

  const codePoint = character.codePointAt(0) ?? 0;
  for (const family of families) {
    // A subset's stated ranges are wider than what its file holds.
    const subset = subsetsOf(family).find(
      ({ face, claims }) => claims.test(character) && codePointsIn(face).has(codePoint),
    );
    if (subset) return subset.face;
  }
  return undefined;
}

/** Splits one line of text wherever the face changes. */
export function runsOf(text: string): Run[] {
  // Japanese and Chinese draw some of the characters that they share differently.
  const han = KANA.test(text) ? [JAPANESE, CHINESE] : [CHINESE, JAPANESE];
  const families = [EUROPEAN, ...han, KOREAN];

  const runs: Run[] = [];
  for (const character of text.replaceAll(INVISIBLE, '').replaceAll(BLANK, ' ').normalize()) {
    const face = faceFor(character, families);
    const last = runs.at(-1);
    if (last && last.face === face) last.text += character;
    else runs.push({ text: character, face });
  }
  return runs;
}

/** The characters that a PDF shows by their code points, each named once. */
export function unprintableCharacters(text: string): string[] {
  const unprintable = runsOf(text).filter((run) => !run.face);
  return [...new Set(unprintable.flatMap((run) => Array.from(run.text)))];
}
