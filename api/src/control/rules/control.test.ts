import { describe, expect, test } from 'vitest';
import { bannedBy } from './banned.ts';
import { actionDue } from './budget.ts';

test('overlapping bans last as long as the longest', () => {
  const until = (ms) => ({ cause: 'operator', expiresAt: new Date(ms) });
  expect(bannedBy([])).toEqual({ banned: false });
  expect(bannedBy([until(9), until(5)])).toEqual({
    banned: true,
    banCause: 'operator',
    bannedUntil: 9,
  });
  expect(bannedBy([until(9), { cause: 'budget', expiresAt: null }])).toEqual({
    banned: true,
    banCause: 'operator',
  });
});

describe('a budget', () => {
  const spent = { month: '2027-01', amount: '10.00', budget: '10.00', action: 'stop' };
  const stopping = { month: '2027-01', action: 'stop', budget: '10.00' };

  test.each([
    ['acts when it is reached', spent, undefined, stopping],
    ['waits until then', { ...spent, amount: '9.99' }, undefined, undefined],
    ['only warns if so chosen', { ...spent, action: 'warn' }, stopping, undefined],
    ['goes on if the bill falls back', { ...spent, amount: '8.00' }, stopping, stopping],
    ['lets go when it is raised enough', { ...spent, budget: '10.01' }, stopping, undefined],
    ['goes on when it is not', { ...spent, amount: '12', budget: '11' }, stopping, stopping],
    ['lets go when it is removed', { ...spent, budget: null }, stopping, undefined],
    ['lets go in a new month', { ...spent, month: '2027-02', amount: '0' }, stopping, undefined],
    [
      'follows a new choice',
      { ...spent, action: 'spot' },
      stopping,
      { ...stopping, action: 'spot' },
    ],
  ])('%s', (_name, spending, current, due) => {
    expect(actionDue(spending, current)).toEqual(due);
  });
});
