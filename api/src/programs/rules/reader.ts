import { damaged, type MODULE_LIMITS, refusedFeature, withinLimit } from './refusals.ts';

export type ValueType = 'i32' | 'i64' | 'f32' | 'f64';

const VALUE_TYPES = new Map<number, ValueType>([
  [0x7f, 'i32'],
  [0x7e, 'i64'],
  [0x7d, 'f32'],
  [0x7c, 'f64'],
]);
const V128 = 0x7b;
const MAX_LEB_BYTES = 10;

const utf8 = new TextDecoder('utf-8', { ignoreBOM: true });

/** Reads the values of the WebAssembly binary format, never past the end. */
export class Reader {
  position = 0;
  private readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get remaining(): number {
    return this.bytes.length - this.position;
  }

  peek(): number {
    const byte = this.bytes[this.position];
    if (byte === undefined) throw damaged('it is cut short');
    return byte;
  }

  byte(): number {
    const byte = this.peek();
    this.position += 1;
    return byte;
  }

  take(size: number): Uint8Array {
    if (size > this.remaining) throw damaged('it is cut short');
    this.position += size;
    return this.bytes.subarray(this.position - size, this.position);
  }

  private leb128(isSigned: boolean): number {
    let value = 0;
    for (let place = 0; place < MAX_LEB_BYTES; place++) {
      const byte = this.byte();
      value += (byte & 0x7f) * 128 ** place;
      if (byte >= 0x80) continue;
      return isSigned && byte >= 0x40 ? value - 128 ** (place + 1) : value;
    }
    throw damaged('a number has no end');
  }

  unsigned(): number {
    return this.leb128(false);
  }

  /** Exact for an i32. An i64 is only ever skipped. */
  signed(): number {
    return this.leb128(true);
  }

  /** A part that begins with its size. */
  part(): Reader {
    return new Reader(this.take(this.unsigned()));
  }

  name(): string {
    return utf8.decode(this.take(this.unsigned()));
  }

  list<Item>(what: keyof typeof MODULE_LIMITS, readItem: (reader: Reader) => Item): Item[] {
    const length = withinLimit(what, this.unsigned());
    return Array.from({ length }, () => readItem(this));
  }

  valueType(): ValueType {
    const code = this.byte();
    const type = VALUE_TYPES.get(code);
    if (type) return type;
    if (code === V128) throw refusedFeature('SIMD');
    if (code >= 0x63 && code <= 0x74) throw refusedFeature('reference types');
    throw damaged('a type is unknown');
  }
}
