import { setTimeout as sleep } from 'node:timers/promises';
import type { Database } from '../../platform/database.ts';
import { Allowance } from '../rules/allowance.ts';

/** So an offer that is taken away is served for no longer than this. */
const MAX_AGE_MS = 2000;
/** Earlier, so that a busy stream of chunks does not stop for the database. */
const READ_AHEAD_AGE_MS = 500;
/** However many devices ask for what they were not offered. */
const MIN_READ_GAP_MS = 250;

export interface Offer {
  releaseId: string;
  attempt: number;
  sha256: string;
  sizeBytes: number;
  allowance: Allowance;
}

/** A copy of every offer, read again only while devices are asking. */
export class Offers {
  private readonly db: Database;
  private byDevice = new Map<string, Offer>();
  private readAtMs = -Infinity;
  private triedAtMs = -Infinity;
  private reading: Promise<void> | undefined;

  constructor(db: Database) {
    this.db = db;
  }

  /** The device's offer of this image, by a copy that is at most two seconds old. */
  async recent(deviceId: string, sha256: string): Promise<Offer | undefined> {
    const ageMs = performance.now() - this.readAtMs;
    if (ageMs > MAX_AGE_MS) await this.refresh();
    // A failure that lasts reaches the caller once the copy is too old.
    else if (ageMs > READ_AHEAD_AGE_MS) this.refresh().catch(() => undefined);

    const offer = this.byDevice.get(deviceId);
    return offer?.sha256 === sha256 ? offer : undefined;
  }

  /** Says no only by a copy that is newer than the question, as the offer may just have been made. */
  async isOffered(deviceId: string, sha256: string): Promise<boolean> {
    const askedAtMs = performance.now();
    while (!(await this.recent(deviceId, sha256))) {
      if (this.readAtMs >= askedAtMs) return false;
      await this.refresh();
    }
    return true;
  }

  private refresh(): Promise<void> {
    this.reading ??= this.read().finally(() => (this.reading = undefined));
    return this.reading;
  }

  private async read(): Promise<void> {
    const restMs = this.triedAtMs + MIN_READ_GAP_MS - performance.now();
    if (restMs > 0) await sleep(restMs);
    const nowMs = performance.now();
    this.triedAtMs = nowMs;
    const rows = await this.db
      .selectFrom('update_offers')
      .innerJoin('releases', 'id', 'release_id')
      .select(['device_id', 'id as releaseId', 'attempt', 'sha256', 'size_bytes as sizeBytes'])
      .execute();

    const offers = new Map<string, Offer>();
    for (const { device_id, ...row } of rows) {
      const known = this.byDevice.get(device_id);
      const isSame = known?.releaseId === row.releaseId && known.attempt === row.attempt;
      const allowance = isSame ? known.allowance : new Allowance(row.sizeBytes, nowMs);
      offers.set(device_id, { ...row, allowance });
    }
    this.byDevice = offers;
    this.readAtMs = nowMs;
  }
}
