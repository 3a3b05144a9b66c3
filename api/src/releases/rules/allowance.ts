import { MAX_CHUNK_BYTES } from '@sublet/schemas/mqtt/update';

const REFILL_BYTES_PER_SECOND = 16 * 1024;
/** A tiny chunk costs the server as much work as a larger one. */
const LEAST_COST_BYTES = 1024;

/**
 * What one device may still be sent. It starts at twice the image, so an honest download never
 * waits, even with repeats. A device that asks for ever is slowed to the refill.
 */
export class Allowance {
  private readonly capacityBytes: number;
  private leftBytes: number;
  private countedAtMs: number;

  constructor(imageBytes: number, nowMs: number) {
    this.capacityBytes = 2 * (imageBytes + MAX_CHUNK_BYTES);
    this.leftBytes = this.capacityBytes;
    this.countedAtMs = nowMs;
  }

  spend(bytes: number, nowMs: number): boolean {
    const refillBytes = ((nowMs - this.countedAtMs) / 1000) * REFILL_BYTES_PER_SECOND;
    this.leftBytes = Math.min(this.capacityBytes, this.leftBytes + refillBytes);
    this.countedAtMs = nowMs;

    const costBytes = Math.max(bytes, LEAST_COST_BYTES);
    if (costBytes > this.leftBytes) return false;
    this.leftBytes -= costBytes;
    return true;
  }
}
