import type { Database } from '../../platform/database.ts';
import { PART_BYTES, readPart } from '../parts.ts';

const CACHE_BYTES = 64 * 1024 * 1024;

/** The parts of images that were used last. Parts never change, so none goes stale. */
export class PartCache {
  private readonly db: Database;
  private readonly maxParts: number;
  /** The least recently used first. Promises, so that devices asking together cause one query. */
  private readonly parts = new Map<string, Promise<Buffer>>();

  constructor(db: Database, capacityBytes = CACHE_BYTES) {
    this.db = db;
    this.maxParts = capacityBytes / PART_BYTES;
  }

  /** The bytes from `start` up to `end`, which is within the image, in one slice for each part. */
  async slices(releaseId: string, start: number, end: number): Promise<Buffer[]> {
    const slices: Buffer[] = [];
    for (let position = Math.floor(start / PART_BYTES); position * PART_BYTES < end; position++) {
      const partStart = position * PART_BYTES;
      const part = await this.part(releaseId, position);
      slices.push(part.subarray(Math.max(0, start - partStart), end - partStart));
    }
    return slices;
  }

  private part(releaseId: string, position: number): Promise<Buffer> {
    const key = `${releaseId}/${position}`;
    const part =
      this.parts.get(key) ??
      readPart(this.db, releaseId, position).catch((error: unknown) => {
        this.parts.delete(key);
        throw error;
      });
    this.parts.delete(key);
    this.parts.set(key, part);

    for (const oldest of this.parts.keys()) {
      if (this.parts.size <= this.maxParts) break;
      this.parts.delete(oldest);
    }
    return part;
  }
}
