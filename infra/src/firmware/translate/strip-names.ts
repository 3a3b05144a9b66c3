const HEADER_BYTES = 8;
const CUSTOM_SECTION = 0;
const EXPORT_SECTION = 7;
const RUN = Buffer.from('run');

class Cursor {
  private position = 0;
  private readonly bytes: Uint8Array;

  constructor(bytes: Uint8Array) {
    this.bytes = bytes;
  }

  get done(): boolean {
    return this.position >= this.bytes.length;
  }

  take(count: number): Buffer {
    if (count > this.bytes.length - this.position) throw new RangeError('The module is cut short.');
    this.position += count;
    return Buffer.from(this.bytes.subarray(this.position - count, this.position));
  }

  byte(): number {
    return this.take(1).readUInt8();
  }

  /** Unsigned LEB128. */
  number(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.byte();
      value += (byte % 128) * scale;
      if (byte < 128) return value;
    }
  }

  sized(): Buffer {
    return this.take(this.number());
  }
}

function encodeNumber(value: number): Buffer {
  const bytes = [];
  let rest = value;
  for (; rest >= 128; rest = Math.floor(rest / 128)) bytes.push(128 + (rest % 128));
  return Buffer.from([...bytes, rest]);
}

function encodeSized(bytes: Buffer): Buffer {
  return Buffer.concat([encodeNumber(bytes.length), bytes]);
}

function onlyRun(exports: Buffer): Buffer {
  const cursor = new Cursor(exports);
  for (let left = cursor.number(); left > 0; left--) {
    const name = cursor.sized();
    const kind = cursor.take(1);
    const index = encodeNumber(cursor.number());
    if (name.equals(RUN)) return Buffer.concat([encodeNumber(1), encodeSized(RUN), kind, index]);
  }
  throw new Error('The module does not export "run".');
}

/**
 * The same module with no name of its author's choosing, so that none can reach C source.
 * The names of imports remain: a valid module takes them from the list of host calls.
 */
export function stripNames(wasm: Uint8Array): Buffer {
  const cursor = new Cursor(wasm);
  const parts = [cursor.take(HEADER_BYTES)];
  while (!cursor.done) {
    const id = cursor.byte();
    const section = cursor.sized();
    if (id === CUSTOM_SECTION) continue;
    const kept = id === EXPORT_SECTION ? onlyRun(section) : section;
    parts.push(Buffer.of(id), encodeSized(kept));
  }
  return Buffer.concat(parts);
}
