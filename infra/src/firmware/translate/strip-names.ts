const HEADER_BYTES = 8;
const CUSTOM_SECTION = 0;
const EXPORT_SECTION = 7;
const FUNCTION_EXPORT = 0;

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

/** Other functions stay exported, because an export is one way to declare a `ref.func`. */
function renameExports(section: Buffer): Buffer {
  const cursor = new Cursor(section);
  const entries = [];
  for (let left = cursor.number(); left > 0; left--) {
    const isRun = cursor.sized().equals(Buffer.from('run'));
    const kind = cursor.byte();
    const index = cursor.number();
    if (kind !== FUNCTION_EXPORT) continue;

    const name = Buffer.from(isRun ? 'run' : `export${left}`);
    entries.push(Buffer.concat([encodeSized(name), Buffer.of(kind), encodeNumber(index)]));
  }
  return Buffer.concat([encodeNumber(entries.length), ...entries]);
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
    const kept = id === EXPORT_SECTION ? renameExports(section) : section;
    parts.push(Buffer.of(id), encodeSized(kept));
  }
  return Buffer.concat(parts);
}
