import { checkTogether } from '@sublet/api/evidence/rules/together';
import { verifyEvidence } from '@sublet/api/evidence/rules/verify';
import type { Evidence } from '@sublet/schemas/evidence';
import type { FailureList, Proof } from '@sublet/schemas/http/proof';
import { errorMessage, StackError } from '../system/errors.ts';
import { readEvidence } from './read.ts';

export interface Demands {
  /** The fingerprint that every file's authority must have. */
  authority?: string;
  requireProven?: number;
}

export interface CheckedFile extends Proof {
  file: string;
  tenant: string;
  month: string;
  total: string;
  seller: string | null;
  buyer: string | null;
  /** Less is proven than was required. */
  isBelowRequired: boolean;
}

export interface Outcome {
  holds: boolean;
  invoices: CheckedFile[];
  /** Null for fewer than two invoices. */
  together: FailureList | null;
  unreadable: { file: string; message: string }[];
}

async function check(file: string, evidence: Evidence, demands: Demands): Promise<CheckedFile> {
  const proof = await verifyEvidence(evidence, { authorityFingerprint: demands.authority });
  const { tenant, month, total, seller, buyer } = evidence.invoice;
  const isBelowRequired = Number(proof.provenPercent ?? 100) < (demands.requireProven ?? 0);
  const about = { file, tenant, month, total, seller: seller.name, buyer: buyer.name };
  return { ...about, ...proof, isBelowRequired };
}

/** A file that cannot be read does not keep the others from being checked. */
export async function verifyFiles(files: string[], demands: Demands): Promise<Outcome> {
  const read: Evidence[] = [];
  const invoices: CheckedFile[] = [];
  const unreadable: Outcome['unreadable'] = [];

  for (const file of new Set(files)) {
    try {
      const evidence = await readEvidence(file);
      invoices.push(await check(file, evidence, demands));
      read.push(evidence);
    } catch (error) {
      // Any error may quote the file, so none is left to be printed as it is.
      const about = error instanceof StackError ? '' : `${file}: It cannot be checked: `;
      unreadable.push({ file, message: about + errorMessage(error) });
    }
  }

  const together = read.length > 1 ? checkTogether(read) : null;
  const holds =
    unreadable.length === 0 &&
    invoices.every(({ failureCount, isBelowRequired }) => failureCount === 0 && !isBelowRequired) &&
    (together?.failureCount ?? 0) === 0;
  return { holds, invoices, together, unreadable };
}
