// The layout inside the compression. Unlike tar, it needs no entry's size in advance.
//
//   sublet-backup FORMAT \n
//   for each entry:  NAME \n   any number of (LENGTH \n BYTES)   0 \n   SHA-256 OF THE BYTES \n
import { createHash } from 'node:crypto';
import { StackError } from '../system/errors.ts';

const FORMAT = 1;

const MAGIC = 'sublet-backup ';
const PIECE_BYTES = 256 * 1024;
const MAX_LINE_BYTES = 1024;

export type Bytes = AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

export const notABackup = () => new StackError('The file is not a Sublet backup.');
export const cutShort = () => new StackError('The backup is incomplete: it ends too early.');
export const damaged = (how: string) => new StackError(`The backup is damaged or altered: ${how}.`);

const line = (text: string | number) => Buffer.from(`${text}\n`);

export const formatLine = () => line(`${MAGIC}${FORMAT}`);

/** Gathers small chunks, as each piece costs a trip through the compressor's thread. */
async function* inPieces(content: Bytes): AsyncGenerator<Buffer> {
  let waiting: Uint8Array[] = [];
  let waitingBytes = 0;
  for await (const chunk of content) {
    waiting.push(chunk);
    waitingBytes += chunk.length;
    if (waitingBytes < PIECE_BYTES) continue;
    yield Buffer.concat(waiting);
    [waiting, waitingBytes] = [[], 0];
  }
  if (waitingBytes > 0) yield Buffer.concat(waiting);
}

export async function* writeEntry(name: string, content: Bytes): AsyncGenerator<Buffer> {
  const hash = createHash('sha256');
  yield line(name);
  for await (const piece of inPieces(content)) {
    hash.update(piece);
    yield line(piece.length);
    yield piece;
  }
  yield line(`0\n${hash.digest('hex')}`);
}

export class EntryReader {
  readonly #source: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

  constructor(source: AsyncIterable<Buffer>) {
    this.#source = source[Symbol.asyncIterator]();
  }

  async expectFormat(): Promise<void> {
    const magic: Buffer[] = [];
    for await (const part of this.#bytes(MAGIC.length)) magic.push(part);
    if (Buffer.concat(magic).toString() !== MAGIC) throw notABackup();

    const format = await this.#number();
    if (format === FORMAT) return;
    throw new StackError(
      `The backup has format ${format}, and this Sublet reads format ${FORMAT}. ` +
        'Upgrade Sublet to restore it.',
    );
  }

  /** The content of the next entry. Its checksum is checked after the last part has been given. */
  async *stream(name: string): AsyncGenerator<Buffer> {
    if ((await this.#line()) !== name) throw damaged(`${name} is not where it belongs`);
    const hash = createHash('sha256');
    for (let length = await this.#number(); length > 0; length = await this.#number()) {
      for await (const part of this.#bytes(length)) {
        hash.update(part);
        yield part;
      }
    }
    if ((await this.#line()) !== hash.digest('hex')) throw damaged(`${name} fails its checksum`);
  }

  async read(name: string, maxBytes: number): Promise<Buffer> {
    const parts: Buffer[] = [];
    let sizeBytes = 0;
    for await (const part of this.stream(name)) {
      sizeBytes += part.length;
      if (sizeBytes > maxBytes) throw damaged(`${name} is over ${maxBytes} bytes`);
      parts.push(part);
    }
    return Buffer.concat(parts);
  }

  /** Checks the next entry, and keeps none of it. */
  async skip(name: string): Promise<void> {
    const parts = this.stream(name);
    while (!(await parts.next()).done);
  }

  async expectEnd(): Promise<void> {
    if (this.#unread.length > 0 || !(await this.#source.next()).done) {
      throw damaged('it holds more than its manifest lists');
    }
  }

  async close(): Promise<void> {
    await this.#source.return?.();
  }

  async #more(): Promise<Buffer> {
    const next = await this.#source.next();
    if (next.done) throw cutShort();
    return next.value;
  }

  async *#bytes(count: number): AsyncGenerator<Buffer> {
    for (let left = count; left > 0;) {
      if (this.#unread.length === 0) this.#unread = await this.#more();
      const part = this.#unread.subarray(0, left);
      this.#unread = this.#unread.subarray(part.length);
      left -= part.length;
      yield part;
    }
  }

  async #line(): Promise<string> {
    for (;;) {
      const end = this.#unread.subarray(0, MAX_LINE_BYTES).indexOf('\n');
      if (end >= 0) {
        const text = this.#unread.toString('utf8', 0, end);
        this.#unread = this.#unread.subarray(end + 1);
        return text;
      }
      if (this.#unread.length >= MAX_LINE_BYTES) throw damaged('an entry has lost its bounds');
      this.#unread = Buffer.concat([this.#unread, await this.#more()]);
    }
  }

  async #number(): Promise<number> {
    const text = await this.#line();
    if (!/^\d{1,10}$/.test(text)) throw damaged('an entry has lost its bounds');
    return Number(text);
  }
}
