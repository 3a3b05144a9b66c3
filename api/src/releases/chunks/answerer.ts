import { CHUNK_HEADER_BYTES, type FetchRequest, fetchRequest } from '@sublet/schemas/mqtt/update';
import type { Offers } from './offers.ts';
import type { PartCache } from './part-cache.ts';

const MAX_REQUEST_BYTES = 512;
/** A device has at most one request at each stage. Past this, it has to ask again. */
const MAX_WAITING_DEVICES = 50_000;
/** Only these hold an image's bytes, or a connection to the database. */
const MAX_SENDERS = 4;
const HASH_PREFIX_BYTES = 8;

function parseRequest(payload: Buffer): FetchRequest | undefined {
  if (payload.length > MAX_REQUEST_BYTES) return undefined;
  try {
    return fetchRequest.parse(JSON.parse(payload.toString()));
  } catch {
    return undefined;
  }
}

function headerFor({ sha256, offset }: FetchRequest): Buffer {
  const header = Buffer.alloc(CHUNK_HEADER_BYTES);
  header.write(sha256, 0, HASH_PREFIX_BYTES, 'hex');
  header.writeUInt32LE(offset, HASH_PREFIX_BYTES);
  return header;
}

interface Parts {
  offers: Offers;
  cache: PartCache;
  /** Resolves when there is room for another. */
  send: (deviceId: string, chunk: Buffer) => Promise<void>;
  onFailure: (error: unknown) => void;
}

/** Answers devices in turn. What it cannot or may not answer it drops, since devices ask again. */
export function createAnswerer({ offers, cache, send, onFailure }: Parts) {
  // Apart, so that a request with no offer never keeps a sender waiting. The latest one counts.
  const unchecked = new Map<string, FetchRequest>();
  const queued = new Map<string, FetchRequest>();
  let senderCount = 0;

  async function answer(deviceId: string, request: FetchRequest): Promise<void> {
    const offer = await offers.recent(deviceId, request.sha256);
    if (!offer || request.offset >= offer.sizeBytes) return;
    const end = Math.min(offer.sizeBytes, request.offset + request.size);
    if (!offer.allowance.spend(end - request.offset, performance.now())) return;

    const slices = await cache.slices(offer.releaseId, request.offset, end);
    await send(deviceId, Buffer.concat([headerFor(request), ...slices]));
  }

  async function sendQueued(): Promise<void> {
    senderCount++;
    for (const [deviceId, request] of queued) {
      queued.delete(deviceId);
      await answer(deviceId, request).catch(onFailure);
    }
    senderCount--;
  }

  async function check(deviceId: string): Promise<void> {
    let request = unchecked.get(deviceId);
    while (request) {
      if (await offers.isOffered(deviceId, request.sha256)) {
        queued.set(deviceId, request);
        if (senderCount < MAX_SENDERS) void sendQueued();
      }
      const latest = unchecked.get(deviceId);
      request = latest === request ? undefined : latest;
    }
    unchecked.delete(deviceId);
  }

  return function hear(deviceId: string, payload: Buffer): void {
    const request = parseRequest(payload);
    if (!request || unchecked.size + queued.size >= MAX_WAITING_DEVICES) return;
    const isBeingChecked = unchecked.has(deviceId);
    unchecked.set(deviceId, request);
    if (isBeingChecked) return;

    check(deviceId).catch((error: unknown) => {
      unchecked.delete(deviceId);
      onFailure(error);
    });
  };
}
