import { createHash, generateKeyPairSync } from 'node:crypto';
import { isSignedBy } from '@sublet/api/pki/rules/statements';
import { HOUR_MS } from '@sublet/schemas/durations';
import { receiptFactsIn, report as reportSchema } from '@sublet/schemas/mqtt/report';
import { attestationStatement, receiptStatement } from '@sublet/schemas/mqtt/signed';
import { afterEach, expect, test, vi } from 'vitest';
import { DeviceConnection } from '../connection.ts';
import { Rig } from '../rig.ts';
import { contentOf, standInOf, writeStandIn } from '../updates/stand-in.ts';

const START_MS = Date.UTC(2027, 0, 30, 6);
const { privateKey, publicKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
const key = privateKey.export({ type: 'pkcs8', format: 'pem' });

const label = standInOf('esp32s3', '1.0');
const bytes = writeStandIn(label, [], 5000);
const firmware = {
  image: { ...label, content: contentOf(bytes) },
  releaseKeys: [],
  fallbackShare: 0,
};

afterEach(() => vi.useRealTimers());

function state(version, placements = { a: 1, b: 2 }, changes = {}) {
  const usual = { tier: 'standard', banned: false, stackBytes: 0, memoryBytes: 0 };
  return {
    version,
    tasks: Object.entries(placements).map(([task, placement]) => ({ ...usual, task, placement })),
    tiers: [],
    scheduler: { policy: 'cooperative', sliceMs: 2000, roundsPerWake: 1 },
    sleepMs: 0,
    reportIntervalMs: HOUR_MS,
    ...changes,
  };
}

/** A device whose reports go to `sent`, and are never answered. */
function newDevice(changes = {}) {
  const connection = new DeviceConnection('', { id: 'lamp', credentials: { key } });
  const sent = [];
  connection.publish = async (reports) =>
    void sent.push(...reports.map((report) => reportSchema.parse(report)));

  const calm = { busyness: 1, rebootsPerDay: 0, powerLossesPerDay: 0 };
  const profile = { reportEveryMs: HOUR_MS, awakeShare: 1, ...calm, ...changes };
  const rig = new Rig({ seed: 'seed', profile, linkFaultRate: 0, firmware }, connection, START_MS);
  rig.device.obey(state(1));

  async function reportAt(hours, heard = undefined) {
    await rig.reportAt(START_MS + hours * HOUR_MS, heard);
    return sent.at(-1);
  }
  async function runFor(hours) {
    for (let hour = 1; hour <= hours; hour++) await reportAt(hour);
  }
  return { rig, sent, reportAt, runFor };
}

function rightlySignedIn(report) {
  const isRight = (receipt) => {
    const statement = receiptStatement(receiptFactsIn('lamp', report, receipt));
    return isSignedBy(publicKey, statement, receipt.signature);
  };
  return (report.receipts ?? []).filter(isRight).map(({ task }) => task);
}

test.each([
  ['daily, and as the month turns', {}, [24, 42, 66]],
  ['only daily if it does not know the time', { clockUnset: true }, [24, 48]],
])('a device signs %s', async (_, profile, hours) => {
  const { sent, runFor } = newDevice(profile);

  await runFor(70);

  const signed = sent.filter(({ receipts }) => receipts);
  expect(signed.map(({ elapsedMs }) => elapsedMs / HOUR_MS)).toEqual(hours);
  for (const report of signed) expect(rightlySignedIn(report)).toEqual(['a', 'b']);
});

test('it signs when a placement ends or is replaced, and not when one begins', async () => {
  const { reportAt } = newDevice();

  expect(rightlySignedIn(await reportAt(1, state(2, { a: 1, b: 2, c: 3 })))).toEqual([]);
  expect(rightlySignedIn(await reportAt(2, state(3, { a: 1, c: 3 })))).toContain('b');
  expect(rightlySignedIn(await reportAt(3))).toEqual([]);
  expect(rightlySignedIn(await reportAt(4, state(4, { a: 4, c: 3 })))).toContain('a');
});

test('it signs the end of every epoch, and its last when it is switched off', async () => {
  const { rig, sent, runFor } = newDevice({ rebootsPerDay: 12, powerLossesPerDay: 4 });

  await runFor(24);
  await rig.finish(AbortSignal.abort());

  expect([...rig.faults.keys()].sort()).toEqual(['power_loss', 'reboot']);
  const finals = sent.filter(({ final }) => final);
  expect(finals).toHaveLength(new Set(sent.map(({ epoch }) => epoch)).size);
  for (const report of finals) expect(rightlySignedIn(report)).toEqual(['a', 'b']);
});

test('what is signed is repeated until answered, though newer reports have followed', async () => {
  vi.useFakeTimers({ toFake: ['Date'] });
  const { rig, sent, reportAt } = newDevice();
  const attest = { nonce: 'a'.repeat(32), imageBytes: bytes.length };
  await reportAt(1);
  const answer = await reportAt(2, state(2, undefined, { attest }));
  const daily = await reportAt(24);
  await reportAt(25);
  const newest = await reportAt(26);

  sent.length = 0;
  vi.advanceTimersByTime(HOUR_MS);
  await rig.connection.repeatUnanswered();

  expect(sent).toEqual([answer, daily, newest]);
});

test('it answers each nonce once, with the hash of its image and no program', async () => {
  const { reportAt } = newDevice();
  const challenged = (version, imageBytes) =>
    state(version, undefined, { attest: { nonce: String(version).repeat(32), imageBytes } });

  const { attestation } = await reportAt(1, challenged(2, bytes.length + 1));

  expect(attestation).toMatchObject({
    nonce: '2'.repeat(32),
    digest: label.digest,
    imageBytes: bytes.length,
    imageSha256: createHash('sha256').update(bytes).digest('hex'),
    programs: [],
  });
  const statement = attestationStatement('lamp', attestation);
  expect(isSignedBy(publicKey, statement, attestation.signature)).toBe(true);
  expect((await reportAt(2, challenged(2, bytes.length + 1))).attestation).toBeUndefined();
  // It cannot hash a part, and makes nothing up.
  expect((await reportAt(3, challenged(3, 100))).attestation).toBeUndefined();
  expect((await reportAt(4, challenged(4, bytes.length))).attestation.nonce).toBe('4'.repeat(32));
});
