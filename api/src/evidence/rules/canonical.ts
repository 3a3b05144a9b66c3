import { createHash } from 'node:crypto';

/** JSON without white space and with sorted keys, which is the same however a file is laid out. */
export function canonical(value: unknown): string {
  if (typeof value !== 'object' || value === null) return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join()}]`;

  const fields = Object.entries(value)
    .filter(([, field]) => field !== undefined)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([key, field]) => `${JSON.stringify(key)}:${canonical(field)}`);
  return `{${fields.join()}}`;
}

export function digestOf(value: unknown): string {
  return createHash('sha256').update(canonical(value)).digest('hex');
}

/** The digest of a list that is too long to hold as one text. */
export class ListDigest {
  private readonly hash = createHash('sha256').update('[');
  private separator = '';

  /** Gives the row's canonical JSON. */
  add(row: unknown): string {
    const text = canonical(row);
    this.hash.update(this.separator + text);
    this.separator = ',';
    return text;
  }

  end(): string {
    return this.hash.update(']').digest('hex');
  }
}
