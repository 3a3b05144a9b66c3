import { sql } from 'kysely';
import type { Services } from '../../platform/services.ts';
import type { Message } from '../ingest/decode.ts';
import { advanceHorizon, FloodMeter } from '../rules/flood.ts';
import { needlessAmong } from './surplus.ts';
import { createSuspender } from './suspender.ts';

const SAVE_HORIZON_EVERY_MS = 60_000;

type Parts = Pick<Services, 'db' | 'log'>;

/** Stands between the broker and the commit: thins what a flooder sent, and has it suspended. */
export class FloodGuard {
  private readonly parts: Parts;
  private readonly meter = new FloodMeter();
  private readonly suspend: ReturnType<typeof createSuspender>;
  /** Whatever waits in the broker was sent after this. Unknown until the database has answered. */
  private horizonMs: number | undefined;
  private caughtUpAtMs = performance.now();
  private savedAtMs = -Infinity;

  constructor(parts: Parts) {
    this.parts = parts;
    this.suspend = createSuspender(parts);
  }

  /** Whatever arrives now was sent after this. */
  get sentAfterMs(): number {
    return Math.min(this.horizonMs ?? Infinity, Date.now());
  }

  /** Gives the messages to commit, in their order. It never rejects. */
  async admit<M extends Message>(messages: M[]): Promise<M[]> {
    if (performance.now() - this.savedAtMs >= SAVE_HORIZON_EVERY_MS) await this.syncHorizon();
    if (this.horizonMs === undefined) return messages;

    const nowMs = Date.now();
    const horizonMs = Math.min(this.horizonMs, nowMs);
    const pastAllowance = new Set<string>();
    const floodedChannels = new Map<string, string>();
    for (const message of messages) {
      const verdict = this.meter.charge(message.deviceId, message.sizeBytes, horizonMs, nowMs);
      if (verdict === 'allowed') continue;
      pastAllowance.add(message.deviceId);
      if (verdict === 'flood') floodedChannels.set(message.deviceId, message.channel);
    }
    if (pastAllowance.size === 0) return messages;

    for (const [deviceId, channel] of floodedChannels) await this.suspend(deviceId, channel);
    const needless = needlessAmong(messages.filter(({ deviceId }) => pastAllowance.has(deviceId)));
    return messages.filter((message) => !needless.has(message));
  }

  /** To be called whenever no message is waiting. */
  caughtUp(): void {
    const sinceLastMs = performance.now() - this.caughtUpAtMs;
    this.caughtUpAtMs += sinceLastMs;
    if (this.horizonMs === undefined) return;
    this.horizonMs = advanceHorizon(this.horizonMs, sinceLastMs, Date.now());
  }

  /** Stored, so that after a restart the whole outage counts towards each device's allowance. */
  private async syncHorizon(): Promise<void> {
    const { db, log } = this.parts;
    const own = this.horizonMs === undefined ? null : new Date(this.horizonMs);
    try {
      const { rows } = await sql<{ caught_up_at: Date }>`
        UPDATE ingest_horizon SET caught_up_at = coalesce(${own}, caught_up_at)
        RETURNING caught_up_at`.execute(db);
      this.horizonMs ??= rows[0]?.caught_up_at.getTime();
      this.savedAtMs = performance.now();
    } catch (error) {
      log.warn({ err: error }, 'The time at which ingest last caught up could not be stored');
    }
  }
}
