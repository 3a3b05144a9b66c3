import { createPrivateKey } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { signStatement } from '@sublet/api/pki/rules/statements';
import type { Database } from '@sublet/api/platform/database';
import { type Report, receiptFactsIn } from '@sublet/schemas/mqtt/report';
import { receiptStatement } from '@sublet/schemas/mqtt/signed';

const CHECKED_WITHIN_MS = 20_000;

interface Signing {
  /** Unless given, every task in the report. */
  tasks?: string[];
  program?: string;
}

/** The report with a receipt for each task, signed with the device's own key. */
export function withReceipts<Sent extends Pick<Report, 'epoch' | 'seq' | 'time' | 'tasks'>>(
  device: { id: string; credentials: { key: string } },
  report: Sent,
  { tasks = report.tasks.map(({ task }) => task), program }: Signing = {},
) {
  const key = createPrivateKey(device.credentials.key);
  const receipts = [...new Set(tasks)].map((task) => {
    const statement = receiptStatement(receiptFactsIn(device.id, report, { task, program }));
    return { task, program, signature: signStatement(statement, key) };
  });
  return { ...report, receipts };
}

/** Resolves once all that acknowledged reports carried signed has been checked. */
export async function untilChecked(db: Database): Promise<void> {
  const deadlineMs = Date.now() + CHECKED_WITHIN_MS;
  while (await db.selectFrom('signed_inbox').select('id').limit(1).executeTakeFirst()) {
    if (Date.now() > deadlineMs) throw new Error('Rows are left in signed_inbox');
    await sleep(25);
  }
}
