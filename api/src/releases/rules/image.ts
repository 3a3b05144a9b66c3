import { createHash } from 'node:crypto';
import type { ImageFacts } from '@sublet/schemas/http/releases';
import { requireApplication } from './file-kind.ts';
import * as layout from './layout.ts';
import { ImageError, inBytes } from './refusals.ts';
import { readSecureBoot } from './tail.ts';

export type { ImageFacts };
export { ImageError };

function sha256Of(bytes: Uint8Array): Buffer {
  return createHash('sha256').update(bytes).digest();
}

function altered(sign: string): ImageError {
  return new ImageError('altered', `The image is altered: ${sign}. Copy or build it again.`);
}

function requireLength(image: Buffer, neededBytes: number): void {
  if (image.length >= neededBytes) return;
  throw new ImageError(
    'truncated',
    `The image is truncated: it has ${inBytes(image.length)}, and needs at least ` +
      `${inBytes(neededBytes)}. Copy or build it again.`,
  );
}

function readSegments(image: Buffer): { segments: Buffer[]; end: number } {
  const count = image.readUInt8(layout.SEGMENT_COUNT_AT);
  if (count === 0 || count > layout.MAX_SEGMENTS) {
    throw altered(`it claims ${count} segments, where 1 to ${layout.MAX_SEGMENTS} are possible`);
  }

  const segments: Buffer[] = [];
  let end = layout.HEADER_BYTES;
  while (segments.length < count) {
    const start = end + layout.SEGMENT_HEADER_BYTES;
    requireLength(image, start);
    const lengthBytes = image.readUInt32LE(start - 4);
    if (lengthBytes % 4 !== 0) throw altered("a segment's length is not a multiple of 4");
    if (segments.length === 0 && lengthBytes < layout.DESCRIPTOR_BYTES) {
      throw altered('its first segment is too short for the descriptor');
    }
    end = start + lengthBytes;
    requireLength(image, end);
    segments.push(image.subarray(start, end));
  }
  return { segments, end };
}

/** Checks the checksum and the hash, and gives the offset just past them. */
function checkIntegrity(image: Buffer, hasHash: boolean): number {
  const { segments, end } = readSegments(image);
  const hashAt = layout.checksumOffset(end) + 1;
  const imageEnd = hashAt + (hasHash ? layout.HASH_BYTES : 0);
  requireLength(image, imageEnd);

  if (image[hashAt - 1] !== layout.checksumOf(segments)) {
    throw altered('its checksum does not match its content');
  }
  if (hasHash && !sha256Of(image.subarray(0, hashAt)).equals(image.subarray(hashAt, imageEnd))) {
    throw altered('its SHA-256 hash does not match its content');
  }
  return imageEnd;
}

function readChip(image: Buffer): string {
  const chipId = image.readUInt16LE(layout.CHIP_ID_AT);
  for (const [chip, id] of layout.CHIP_IDS) if (id === chipId) return chip;
  throw new ImageError(
    'wrong_chip',
    `The image is for the wrong chip: no known chip has the id ${chipId}. ` +
      "Build it for your devices' chip.",
  );
}

/** A field may fill its space with no terminator, and may hold any bytes. */
function readText(image: Buffer, { at, bytes }: layout.TextField): string {
  const [text = ''] = image.toString('utf8', at, at + bytes).split('\0');
  return text.replace(/[\p{Cc}\p{Cf}]/gu, '\ufffd');
}

/** Reads an ESP-IDF application image, or throws an `ImageError`. */
export function readImage(bytes: Uint8Array): ImageFacts {
  const image = layout.asBuffer(bytes);
  requireApplication(image);
  const hasHash = image[layout.HASH_FLAG_AT] !== 0;
  const imageEnd = checkIntegrity(image, hasHash);

  const text = (field: keyof typeof layout.TEXT_FIELDS) =>
    readText(image, layout.TEXT_FIELDS[field]);
  return {
    chip: readChip(image),
    project: text('project'),
    version: text('version'),
    securityVersion: image.readUInt32LE(layout.SECURITY_VERSION_AT),
    size: image.length,
    sha256: sha256Of(image).toString('hex'),
    digest: image.toString('hex', layout.DIGEST_AT, layout.DIGEST_AT + layout.HASH_BYTES),
    idfVersion: text('idfVersion'),
    compiled: `${text('date')} ${text('time')}`.trim(),
    segmentCount: image.readUInt8(layout.SEGMENT_COUNT_AT),
    hasHash,
    secureBoot: readSecureBoot(image, imageEnd),
  };
}

/** The payload that `writeImage` was given, with zeros added up to a multiple of 4 bytes. */
export function readPayload(bytes: Uint8Array): Buffer {
  readImage(bytes);
  const [, payload] = readSegments(layout.asBuffer(bytes)).segments;
  if (!payload) throw new ImageError('not_an_image', 'The image holds only a descriptor.');
  return payload;
}

export interface ImageContent {
  chip: string;
  project: string;
  version: string;
  securityVersion: number;
  /** 64 hex digits. */
  digest: string;
  payload: Uint8Array;
}

function writeText(image: Buffer, field: 'version' | 'project', text: string): void {
  const { at, bytes } = layout.TEXT_FIELDS[field];
  if (Buffer.byteLength(text) >= bytes) throw new RangeError(`A ${field} has at most 31 bytes.`);
  image.write(text, at);
}

/** Makes an image of two segments, the descriptor and the payload, as virtual devices take. */
export function writeImage(content: ImageContent): Buffer {
  const chipId = layout.CHIP_IDS.get(content.chip);
  if (chipId === undefined) throw new RangeError(`There is no chip "${content.chip}".`);
  if (!/^[0-9a-f]{64}$/.test(content.digest)) throw new RangeError('A digest is 64 hex digits.');

  const descriptorEnd = layout.DESCRIPTOR_AT + layout.DESCRIPTOR_BYTES;
  const payloadAt = descriptorEnd + layout.SEGMENT_HEADER_BYTES;
  const payloadBytes = layout.roundUp(content.payload.length, 4);
  const hashAt = layout.checksumOffset(payloadAt + payloadBytes) + 1;
  const image = Buffer.alloc(hashAt + layout.HASH_BYTES);

  image[0] = layout.IMAGE_MAGIC;
  image[layout.SEGMENT_COUNT_AT] = 2;
  image.writeUInt16LE(chipId, layout.CHIP_ID_AT);
  image[layout.HASH_FLAG_AT] = 1;

  image.writeUInt32LE(layout.DESCRIPTOR_BYTES, layout.DESCRIPTOR_AT - 4);
  image.writeUInt32LE(layout.DESCRIPTOR_MAGIC, layout.DESCRIPTOR_AT);
  image.writeUInt32LE(content.securityVersion, layout.SECURITY_VERSION_AT);
  writeText(image, 'version', content.version);
  writeText(image, 'project', content.project);
  image.write(content.digest, layout.DIGEST_AT, 'hex');

  image.writeUInt32LE(payloadBytes, payloadAt - 4);
  image.set(content.payload, payloadAt);

  image[hashAt - 1] = layout.checksumOf(readSegments(image).segments);
  image.set(sha256Of(image.subarray(0, hashAt)), hashAt);
  return image;
}
