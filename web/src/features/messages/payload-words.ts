/** All that draws nothing or steers the text around it, but for line ends and the emoji joiner. */
const UNSEEN = /(?![\n\t\u200d])[\p{Cc}\p{Cf}]/gu;

export function visibleText(text: string): string {
  return text.replace(UNSEEN, (unseen) => `\\u{${unseen.codePointAt(0)?.toString(16) ?? ''}}`);
}

export function hexOf(base64: string): string {
  const pairs = Array.from(atob(base64), (byte) =>
    byte.charCodeAt(0).toString(16).padStart(2, '0'),
  );
  return pairs.join(' ');
}

const plain = new Intl.NumberFormat('en', { maximumSignificantDigits: 7 });

export function formatValue(value: number): string {
  const size = Math.abs(value);
  const isExtreme = size >= 1e12 || (size > 0 && size < 1e-5);
  return isExtreme ? value.toExponential(3) : plain.format(value);
}
