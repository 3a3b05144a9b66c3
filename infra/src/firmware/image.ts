import { StackError } from '../system/errors.ts';

export const TARGETS = ['esp32s3', 'esp32c3', 'esp32c6', 'linux'] as const;
export type Target = (typeof TARGETS)[number];

export interface ImageProgram {
  /** Sixteen hex digits. */
  id: string;
  wasm: Uint8Array;
}

export interface BuiltImage {
  file: string;
  target: Target;
  version: string;
  /** 64 hex digits: what a device that runs the image reports. */
  digest: string;
  programs: { id: string; flashBytes: number }[];
}

/** A version ends up in C source, in file names and in ESP-IDF's field of 32 bytes. */
export function checkVersion(version: string): string {
  if (/^[A-Za-z0-9][\w.+-]{0,30}$/.test(version)) return version;
  throw new StackError(
    'A version is 1 to 31 letters, digits and . _ + -, and starts with a letter or a digit.',
  );
}
