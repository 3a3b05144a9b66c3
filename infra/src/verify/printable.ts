/** Those that move the cursor, end a line, reorder text or cannot be seen. */
const UNPRINTABLE = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

function escaped(character: string): string {
  const units = character.split('').map((unit) => unit.charCodeAt(0).toString(16));
  return units.map((hex) => `\\u${hex.padStart(4, '0')}`).join('');
}

/**
 * A file must not be able to draw its own verdict. The escapes are JSON's, so a line of JSON keeps
 * its meaning.
 */
export function printable(line: string): string {
  return line.replace(UNPRINTABLE, escaped);
}
