export type Refusal =
  | 'empty'
  | 'oversized'
  | 'elf'
  | 'bootloader'
  | 'merged'
  | 'not_an_image'
  | 'truncated'
  | 'altered'
  | 'wrong_chip'
  | 'no_digest'
  | 'bad_name'
  | 'unsigned'
  | 'wrongly_signed';

/** Says what is wrong with a file, and what to do about it. */
export class ImageError extends Error {
  readonly refusal: Refusal;

  constructor(refusal: Refusal, message: string) {
    super(message);
    this.refusal = refusal;
  }
}

export function inBytes(count: number): string {
  return `${count.toLocaleString('en-US')} ${count === 1 ? 'byte' : 'bytes'}`;
}
