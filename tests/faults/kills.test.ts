import { expect, test } from 'vitest';
import { runFaults } from '../bench/faults.ts';

const GIVE_UP_MS = 240_000;

test(
  'no tick is lost or doubled when each process is killed under load',
  { timeout: 2 * GIVE_UP_MS },
  async () => {
    const size = { devices: 500, tlsDevices: 6, rounds: 20, kills: 5 };
    const result = await runFaults({ ...size, seed: 'short', giveUpMs: GIVE_UP_MS });

    expect(result).toMatchObject({ kills: 5, crashes: 0, lostTicks: 0, doubledTicks: 0, holds: 0 });
    expect(result.reports).toBeGreaterThanOrEqual(10_000);
    expect(result.epochs).toBeGreaterThan(result.devices);
    expect(result.trueTicks).toBeGreaterThan(0);
  },
);
