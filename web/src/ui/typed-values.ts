import { refuseField } from './use-form.ts';

// From what a field holds to what the API takes.

export function textOrNull(typed: string): string | null {
  return typed.trim() || null;
}

/** A number input holds text while it is empty. */
export type Typed = number | string;

export function numberOrNull(typed: Typed): number | null {
  return typed === '' ? null : Number(typed);
}

/** For a text field, where `Number` alone would take nothing for zero. */
export function wholeNumber(field: string, typed: string, unit?: string): number {
  if (/^\d+$/.test(typed.trim())) return Number(typed);
  throw refuseField(field, unit ? `must be a whole number of ${unit}` : 'must be a whole number');
}

export async function bytesOf(field: string, file: File): Promise<ArrayBuffer> {
  return file.arrayBuffer().catch(() => {
    throw refuseField(field, 'The file has changed since you chose it. Choose it again.');
  });
}
