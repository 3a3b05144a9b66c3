import { DAY_MS } from '@sublet/schemas/durations';
import { expect, test } from 'vitest';
import { ledgerWith, NOON_MS, reportAt } from './ledger.fixture.ts';
import { MAX_ATTESTATIONS_PER_DAY, MAX_RECEIPTS_PER_DAY } from './limits.ts';

const receipts = Array.from({ length: 50 }, (_, n) => ({ task: `task-${n}`, signature: '00' }));
const attestation = { nonce: '00' };
const carrying = (signed) => reportAt(1, 1000, {}, signed);

test('a report that carries nothing signed leaves no trace', () => {
  const ledger = ledgerWith();
  ledger.takeSigned(carrying({}), NOON_MS);
  expect(ledger.state).not.toHaveProperty('signed');
  ledger.takeSigned(carrying({ receipts: [] }), NOON_MS);
  expect(ledger.signed).toEqual([]);
});

test.each([
  ['receipts', { receipts }, MAX_RECEIPTS_PER_DAY / receipts.length, 'attestation'],
  ['attestations', { attestation }, MAX_ATTESTATIONS_PER_DAY, 'receipts'],
])('%s have a limit of their own for each day', (name, signed, reports, otherKind) => {
  const ledger = ledgerWith();
  for (let n = 0; n < reports; n++) ledger.takeSigned(carrying(signed), NOON_MS);
  expect(ledger.signed.splice(0)).toHaveLength(reports);

  const both = carrying({ receipts, attestation });
  expect(ledger.takeSigned(both, NOON_MS)).toEqual({
    cause: 'too_many_signatures',
    detail: expect.stringContaining(name),
  });
  expect(ledger.signed).toMatchObject([{ kind: otherKind }]);
  expect(ledger.takeSigned(both, NOON_MS + DAY_MS)).toBeUndefined();
  expect(ledger.signed).toHaveLength(3);
});
