import { type KeyObject, X509Certificate } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { isSignedBy } from '@sublet/api/pki/rules/statements';
import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { neutralEnv } from '@sublet/infra/stack/temporary';
import { run } from '@sublet/infra/system/run';
import { evidence, type Evidence } from '@sublet/schemas/evidence';
import { type Proof, proof } from '@sublet/schemas/http/proof';
import { addMonths, monthOf } from '@sublet/schemas/months';
import { receiptStatement } from '@sublet/schemas/mqtt/signed';
import { sql } from 'kysely';
import { z } from 'zod';
import type { Client } from '../support/client.ts';
import { COMMAND } from '../support/command-path.ts';
import { publishReports } from '../support/publisher.ts';
import { untilDesiredStatePublished } from './fleet.ts';
import {
  clientOf,
  onOwnStack,
  peakMemoryMb,
  progress,
  rounded,
  secondsTaken,
  timed,
  until,
} from './measure.ts';
import { enrolFleet, signedReports, TASKS, TENANT } from './verify/fleet.ts';

const DEVICES = Number(process.env.BENCH_DEVICES ?? 10_000);
const TARGET_SECONDS = 15;

async function countReceipts(db: Database): Promise<number> {
  const { rows } = await sql<{ count: number }>`SELECT count(*)::int FROM receipts`.execute(db);
  return rows[0]?.count ?? 0;
}

/** Gives how many receipts a second went from the broker, through their check, into the table. */
async function runMonth(stack: Stack, db: Database, api: Client, month: string): Promise<number> {
  progress(`Enrolling ${DEVICES} devices, each with ${TASKS.length} tasks`);
  const devices = await enrolFleet(api, DEVICES, month);
  const reports = devices.flatMap((device, n) => signedReports(device, n, month));
  const receipts = reports.length * TASKS.length;
  await untilDesiredStatePublished(db);

  progress(`Sending ${receipts} receipts`);
  const seconds = await secondsTaken(async () => {
    await publishReports(stack.env.MQTT_URL, reports);
    await until(async () => (await countReceipts(db)) === receipts, 200);
  });
  return receipts / seconds;
}

async function download({ access }: Stack, invoiceId: string): Promise<Buffer> {
  const headers = { Authorization: `Bearer ${access.token}` };
  const response = await fetch(`${access.url}/api/v1/invoices/${invoiceId}/evidence`, { headers });
  if (!response.ok) throw new Error(`The download gave ${response.status}`);
  return Buffer.from(await response.arrayBuffer());
}

/** The least that any checker must do, on one thread: read each key and check each signature. */
function checkSignatures({ authority, certificates, receipts }: Evidence): void {
  const authorityKey = new X509Certificate(authority).publicKey;
  const keys = new Map<string, KeyObject>();
  for (const { serial, pem } of certificates) {
    const certificate = new X509Certificate(pem);
    if (certificate.verify(authorityKey)) keys.set(serial, certificate.publicKey);
  }
  for (const receipt of receipts) {
    const key = keys.get(receipt.certificate);
    if (!key || !isSignedBy(key, receiptStatement(receipt), receipt.signature)) {
      throw new Error(`A receipt of ${receipt.device} is not signed by it`);
    }
  }
}

function requireWhollyProven(source: string, found: Proof | undefined): void {
  const isWhole =
    found?.failureCount === 0 &&
    found.provenPercent === '100.00' &&
    found.checked.devices === DEVICES &&
    found.checked.receipts === DEVICES * TASKS.length;
  if (!isWhole) throw new Error(`By ${source}, not all is proven: ${JSON.stringify(found)}`);
}

async function timeCommand(file: string): Promise<number> {
  const sublet = (...args: string[]) =>
    run(process.execPath, [COMMAND, 'verify', ...args], { env: neutralEnv() });
  // A checkout compiles the command on its first use, and an installed package never does.
  await sublet('--help');
  const [output, seconds] = await timed(() => sublet(file, '--json'));
  const { invoices } = z.object({ invoices: z.array(proof) }).parse(JSON.parse(output));
  requireWhollyProven('the command', invoices[0]);
  return seconds;
}

async function measure(stack: Stack, db: Database) {
  const api = clientOf(stack);
  const month = addMonths(monthOf(new Date()), -1);
  const receiptsPerSecond = await runMonth(stack, db, api, month);

  progress('Finalising, and fetching the evidence and the proof');
  const [invoice, finaliseSeconds] = await timed(() =>
    api.post('/invoices', { tenant: TENANT, month }),
  );
  const { id } = z.object({ id: z.string() }).parse(invoice);
  const [bytes, downloadSeconds] = await timed(() => download(stack, id));
  const [answer, proofSeconds] = await timed(() => api.get(`/invoices/${id}/proof`));
  requireWhollyProven('the API', proof.parse(answer));

  progress('Verifying');
  const file = join(stack.dataDir, 'evidence.json');
  await writeFile(file, bytes);
  const verifySeconds = await timeCommand(file);
  const parsed = evidence.parse(JSON.parse(bytes.toString()));
  const bareStartMs = performance.now();
  checkSignatures(parsed);
  const bareSeconds = (performance.now() - bareStartMs) / 1000;

  return {
    devices: DEVICES,
    receipts: parsed.receipts.length,
    verifySeconds: rounded(verifySeconds, 1),
    targetSeconds: TARGET_SECONDS,
    isWithinTarget: verifySeconds <= TARGET_SECONDS,
    bareSignatureSeconds: rounded(bareSeconds, 1),
    timesBareSignatures: rounded(verifySeconds / bareSeconds, 2),
    fileMb: rounded(bytes.length / 1e6, 1),
    finaliseSeconds: rounded(finaliseSeconds, 1),
    downloadSeconds: rounded(downloadSeconds, 1),
    proofSeconds: rounded(proofSeconds, 1),
    receiptsPerSecond: rounded(receiptsPerSecond),
    apiPeakMemoryMb: await peakMemoryMb(stack.api.pid),
  };
}

export function benchVerify(): Promise<Record<string, number | boolean>> {
  return onOwnStack(measure);
}
