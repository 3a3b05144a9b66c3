import { createPublicKey, type KeyObject } from 'node:crypto';
import { isSignedBy } from '@sublet/api/pki/rules/statements';
import { type Report, receiptFactsIn } from '@sublet/schemas/mqtt/report';
import { attestationStatement, receiptStatement } from '@sublet/schemas/mqtt/signed';
import { expect } from 'vitest';

function signaturesIn(device: string, report: Report) {
  const signed = (report.receipts ?? []).map((receipt) => ({
    statement: receiptStatement(receiptFactsIn(device, report, receipt)),
    signature: receipt.signature,
  }));
  if (!report.attestation) return signed;
  const { signature, ...answer } = report.attestation;
  return [...signed, { statement: attestationStatement(device, answer), signature }];
}

/** Checks that the firmware signed the very bytes that the server writes. Gives how many times. */
export function expectSignedBy(device: string, privateKey: KeyObject, reports: Report[]): number {
  const key = createPublicKey(privateKey);
  const signed = reports.flatMap((report) => signaturesIn(device, report));
  const wrong = signed.filter(({ statement, signature }) => !isSignedBy(key, statement, signature));
  expect(wrong).toEqual([]);
  return signed.length;
}
