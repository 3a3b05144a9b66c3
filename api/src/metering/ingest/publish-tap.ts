import { Duplex } from 'node:stream';

const PUBLISH = 3;
const QOS_BITS = 0b0110;
const MORE_DIGITS = 0x80;
const PUBACK_HEADER = 0x4002;
const PUBACK_BYTES = 4;

/** An MQTT 5 PUBLISH, left where it lies in the bytes that were read. */
export interface Publish {
  topic: string;
  /** 0 at QoS 0. */
  packetId: number;
  bytes: Buffer;
  payloadStart: number;
  payloadEnd: number;
}

/** Where a part that begins with its own length ends, or -1 if that length is cut off. */
function endOfPart(bytes: Buffer, start: number): number {
  let length = 0;
  for (let at = start, shift = 0; at < bytes.length; at++, shift += 7) {
    const digit = bytes.readUInt8(at);
    length += (digit & ~MORE_DIGITS) << shift;
    if (digit < MORE_DIGITS) return at + 1 + length;
  }
  return -1;
}

function readPublish(bytes: Buffer, start: number, end: number): Publish {
  let at = start + 1;
  while (bytes.readUInt8(at++) >= MORE_DIGITS);
  const topicEnd = at + 2 + bytes.readUInt16BE(at);
  const hasId = (bytes.readUInt8(start) & QOS_BITS) !== 0;
  return {
    topic: bytes.toString('utf8', at + 2, topicEnd),
    packetId: hasId ? bytes.readUInt16BE(topicEnd) : 0,
    bytes,
    payloadStart: endOfPart(bytes, hasId ? topicEnd + 2 : topicEnd),
    payloadEnd: end,
  };
}

/**
 * Stands between MQTT.js and its socket, and takes out the PUBLISH packets. The library keeps the
 * session, but its own handling of a message costs as much as counting it.
 */
export class PublishTap extends Duplex {
  private unread: Buffer | undefined;
  readonly socket: Duplex;
  private readonly onPublishes: (publishes: Publish[], tap: PublishTap) => void;

  constructor(socket: Duplex, onPublishes: (publishes: Publish[], tap: PublishTap) => void) {
    super();
    this.socket = socket;
    this.onPublishes = onPublishes;
    socket.on('data', (chunk: Buffer) => this.split(chunk));
    socket.on('error', (error) => this.destroy(error));
    socket.on('close', () => this.destroy());
  }

  acknowledge(packetIds: readonly number[]): void {
    if (packetIds.length === 0 || !this.writable) return;
    const packets = Buffer.allocUnsafe(packetIds.length * PUBACK_BYTES);
    let length = 0;
    for (const packetId of packetIds) {
      length = packets.writeUInt16BE(PUBACK_HEADER, length);
      length = packets.writeUInt16BE(packetId, length);
    }
    this.write(packets);
  }

  override _read(): void {
    // What remains for the library is small and rare, so it never has to hold the socket back.
  }

  override _write(chunk: Buffer, _encoding: string, done: (error?: Error | null) => void): void {
    this.socket.write(chunk, done);
  }

  override _final(done: () => void): void {
    this.socket.end(done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.socket.destroy();
    done(error);
  }

  private split(chunk: Buffer): void {
    const bytes = this.unread ? Buffer.concat([this.unread, chunk]) : chunk;
    const publishes: Publish[] = [];
    const others: Buffer[] = [];
    let start = 0;
    try {
      for (;;) {
        const end = endOfPart(bytes, start + 1);
        if (end === -1 || end > bytes.length) break;
        const isPublish = bytes.readUInt8(start) >> 4 === PUBLISH;
        if (isPublish) publishes.push(readPublish(bytes, start, end));
        else others.push(bytes.subarray(start, end));
        start = end;
      }
    } catch (cause) {
      this.destroy(new Error('The broker sent a malformed packet', { cause }));
      return;
    }
    this.unread = start < bytes.length ? bytes.subarray(start) : undefined;

    // First, so that an answer from the broker proves that all before it has been handed over.
    if (publishes.length > 0) this.onPublishes(publishes, this);
    for (const packet of others) this.push(packet);
  }
}
