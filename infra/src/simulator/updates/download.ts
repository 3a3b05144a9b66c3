import { createHash } from 'node:crypto';
import { DIGEST_AT, HASH_BYTES, TEXT_FIELDS } from '@sublet/api/releases/rules/layout';
import {
  CHUNK_HEADER_BYTES,
  type FetchRequest,
  type ReleaseFacts,
} from '@sublet/schemas/mqtt/update';
import type { RunningImage } from './flash.ts';

// As in the firmware.
const CHUNK_BYTES = 16 * 1024;
const CHECKPOINT_BYTES = 8 * CHUNK_BYTES;
const HASH_PREFIX_BYTES = 8;

function readLabel(start: Buffer) {
  const { at, bytes } = TEXT_FIELDS.version;
  const [version = ''] = start.toString('latin1', at, at + bytes).split('\0');
  return {
    version: version.replace(/[^\x20-\x7e]/g, '?') || '?',
    digest: start.toString('hex', DIGEST_AT, DIGEST_AT + HASH_BYTES),
  };
}

/** Keeps a running hash in place of the image, so that a thousand of them fit in memory. */
export class Download {
  readonly facts: ReleaseFacts;
  receivedBytes = 0;
  /** What the image calls itself, once its first chunk is in. */
  #label = { version: '', digest: '' };
  #hash = createHash('sha256');
  #checkpoint = { receivedBytes: 0, hash: createHash('sha256') };

  constructor(facts: ReleaseFacts) {
    this.facts = facts;
  }

  /** Undefined once the image is whole. */
  get nextRequest(): FetchRequest | undefined {
    const size = Math.min(CHUNK_BYTES, this.facts.size - this.receivedBytes);
    return size > 0 ? { sha256: this.facts.sha256, offset: this.receivedBytes, size } : undefined;
  }

  get isAtCheckpoint(): boolean {
    return this.receivedBytes === this.#checkpoint.receivedBytes;
  }

  get hasRightHash(): boolean {
    return this.#received.sha256 === this.facts.sha256;
  }

  /** What the device runs if it boots this. */
  get image(): RunningImage {
    const { chip, project, securityVersion } = this.facts;
    return { chip, project, securityVersion, ...this.#label, content: this.#received };
  }

  get #received() {
    return { size: this.receivedBytes, sha256: this.#hash.copy().digest('hex') };
  }

  /** False for anything but the next chunk, such as the second answer to a repeated request. */
  take(message: Buffer): boolean {
    const wanted = this.nextRequest;
    if (!wanted || message.length !== CHUNK_HEADER_BYTES + wanted.size) return false;
    if (!wanted.sha256.startsWith(message.toString('hex', 0, HASH_PREFIX_BYTES))) return false;
    if (message.readUInt32LE(HASH_PREFIX_BYTES) !== wanted.offset) return false;

    const bytes = message.subarray(CHUNK_HEADER_BYTES);
    if (wanted.offset === 0) this.#label = readLabel(bytes);
    this.#hash.update(bytes);
    this.receivedBytes += bytes.length;
    if (this.receivedBytes % CHECKPOINT_BYTES === 0 || this.receivedBytes === this.facts.size) {
      this.#checkpoint = { receivedBytes: this.receivedBytes, hash: this.#hash.copy() };
    }
    return true;
  }

  /** A reset loses what came after the last checkpoint. */
  rewind(): void {
    this.receivedBytes = this.#checkpoint.receivedBytes;
    this.#hash = this.#checkpoint.hash.copy();
  }
}
