import { expect, test } from 'vitest';
import { nextRecheck } from './recheck.ts';

test.each([
  { deviceHasValid: false, nowMs: 0, nextMs: 3000 },
  { deviceHasValid: false, nowMs: 3000, nextMs: 120_000 },
  { deviceHasValid: true, nowMs: 0, nextMs: 120_000 },
  { deviceHasValid: false, nowMs: 120_000, nextMs: undefined },
])(
  '$nowMs ms after enforcement, the next recheck is at $nextMs',
  ({ deviceHasValid, nowMs, nextMs }) => {
    const next = nextRecheck({ enforcedAt: new Date(0), deviceHasValid }, new Date(nowMs));
    expect(next?.getTime()).toBe(nextMs);
  },
);
