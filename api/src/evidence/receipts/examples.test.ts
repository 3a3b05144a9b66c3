import { createPublicKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { receiptFactsIn, report } from '@sublet/schemas/mqtt/report';
import { attestationStatement, receiptStatement } from '@sublet/schemas/mqtt/signed';
import { expect, test } from 'vitest';
import { isSignedBy } from '../../pki/rules/statements.ts';

const file = new URL('../../../../schemas/examples/signed.json', import.meta.url);
const example = JSON.parse(readFileSync(file, 'utf8'));
const key = createPublicKey(example.publicKey);
const sent = report.parse(example.report);

test('the published receipt is a signature of the published statement', () => {
  const [receipt] = sent.receipts;
  const statement = receiptStatement(receiptFactsIn(example.device, sent, receipt));
  expect(statement).toBe(example.receiptStatement);
  expect(isSignedBy(key, statement, receipt.signature)).toBe(true);
  expect(isSignedBy(key, statement.trimEnd(), receipt.signature)).toBe(false);
});

test('so is the published attestation', () => {
  const statement = attestationStatement(example.device, sent.attestation);
  expect(statement).toBe(example.attestationStatement);
  expect(isSignedBy(key, statement, sent.attestation.signature)).toBe(true);
});
