/** A fleet reports at most once a second, and a sleeper adds a birth and a will to each report. */
const MESSAGES_PER_SECOND = 10;
const BYTES_PER_SECOND = 80 * 1024;
/** Two weeks of reports by the minute, for firmware that stores them while it is offline. */
export const BURST_MESSAGES = 20_000;
/** So that a device which comes back with its allowance spent is not cut off for its greeting. */
export const TOLERATED_SURPLUS_MESSAGES = 1000;

const MESSAGE_COST_MS = 1000 / MESSAGES_PER_SECOND;
const BYTE_COST_MS = 1000 / BYTES_PER_SECOND;
const BURST_MS = BURST_MESSAGES * MESSAGE_COST_MS;
const FLOOD_MS = BURST_MS + TOLERATED_SURPLUS_MESSAGES * MESSAGE_COST_MS;
const SWEEP_EVERY_MS = 10 * 60_000;

const HORIZON_SPEED = 10;
const MAX_HORIZON_STEP_MS = 5 * 60_000;

/** `flood` is surplus too. It recurs for as long as the device keeps on. */
export type Verdict = 'allowed' | 'surplus' | 'flood';

/**
 * Each message costs its sender the time that it would take at the allowed rate, and a device may
 * run only so far ahead of the clock.
 */
export class FloodMeter {
  private readonly accounts = new Map<string, { paidUntilMs: number }>();
  private sweptAtMs = -Infinity;

  get trackedDevices(): number {
    return this.accounts.size;
  }

  /** The message was sent between `horizonMs` and `nowMs`, and all that time is to its credit. */
  charge(deviceId: string, sizeBytes: number, horizonMs: number, nowMs: number): Verdict {
    if (Math.abs(nowMs - this.sweptAtMs) >= SWEEP_EVERY_MS) this.sweep(horizonMs, nowMs);

    let account = this.accounts.get(deviceId);
    if (!account) {
      account = { paidUntilMs: horizonMs };
      this.accounts.set(deviceId, account);
    }
    // Nobody owes more than a flood's worth, unless the clock has been set back.
    const isFromBefore = account.paidUntilMs > nowMs + FLOOD_MS;
    const fromMs = isFromBefore ? horizonMs : Math.max(account.paidUntilMs, horizonMs);
    account.paidUntilMs = fromMs + Math.max(MESSAGE_COST_MS, sizeBytes * BYTE_COST_MS);

    const aheadMs = account.paidUntilMs - nowMs;
    if (aheadMs <= BURST_MS) return 'allowed';
    if (aheadMs <= FLOOD_MS) return 'surplus';
    account.paidUntilMs = nowMs + BURST_MS;
    return 'flood';
  }

  private sweep(horizonMs: number, nowMs: number): void {
    this.sweptAtMs = nowMs;
    for (const [deviceId, { paidUntilMs }] of this.accounts) {
      if (paidUntilMs <= horizonMs) this.accounts.delete(deviceId);
    }
  }
}

/**
 * Where the horizon stands once ingest has found nothing waiting. That also happens in a pause
 * within a backlog, so it closes in on the present by steps and never jumps to it.
 */
export function advanceHorizon(horizonMs: number, sinceLastStepMs: number, nowMs: number): number {
  const stepMs = Math.min(Math.max(sinceLastStepMs, 0) * HORIZON_SPEED, MAX_HORIZON_STEP_MS);
  return Math.min(horizonMs + stepMs, nowMs);
}
