import { attestationStatement } from '@sublet/schemas/mqtt/signed';
import { sql } from 'kysely';
import { readSigners } from '../fleet/certificates/signers.ts';
import { lockDevices } from '../fleet/devices/locks.ts';
import type { SignedRow } from '../metering/signed/consumer.ts';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { isAnyOf } from '../platform/queries.ts';
import { given } from '../platform/rows.ts';
import { inSlices } from '../platform/slices.ts';
import { type Answer, judgeAnswer } from './rules/judge.ts';
import { holdsUsage, type Standing } from './rules/standing.ts';
import { noteOn, type TimelineNote } from './rules/wording.ts';
import { readStandings, saveStandings, tellIngest } from './standings.ts';

type Row = SignedRow<'attestation'>;
type DeviceAnswer = Answer & { deviceId: string };
type DeviceNote = TimelineNote & { deviceId: string; at: Date };

async function checkSignatures(db: Database, ids: string[], rows: Row[]): Promise<DeviceAnswer[]> {
  const findSigner = await readSigners(db, ids);
  const answers: DeviceAnswer[] = [];
  for await (const { deviceId, receivedAt, body } of inSlices(rows)) {
    const { attestation, desiredVersion: reportedVersion } = body;
    const statement = attestationStatement(deviceId, attestation);
    const signed = { deviceId, statement, signature: attestation.signature, receivedAt };
    const isSignedByDevice = findSigner(signed) !== undefined;
    answers.push({ deviceId, attestation, reportedVersion, isSignedByDevice, receivedAt });
  }
  return answers;
}

async function readKnownImages(db: Database, answers: Answer[]) {
  const digests = new Set(answers.map(({ attestation }) => attestation.digest));
  const images = await db
    .selectFrom('known_images')
    .select(['digest', 'sha256', 'size_bytes as sizeBytes'])
    .where(isAnyOf('digest', [...digests]))
    .orderBy('is_release', 'desc')
    .orderBy('known_at', 'desc')
    .execute();
  return (digest: string) => images.filter((image) => image.digest === digest);
}

/** In any status: a device may not have heard yet that a program was withdrawn. */
async function readUploads(db: Database, answers: Answer[]) {
  const listed = answers.flatMap(({ attestation }) => attestation.programs);
  const programs = await db
    .selectFrom('programs')
    .select(['task_id', 'sha256'])
    .where(isAnyOf('task_id', [...new Set(listed.map(({ task }) => task))]))
    .execute();
  const uploads = new Set(programs.map(({ task_id, sha256 }) => `${task_id} ${sha256}`));
  return (task: string, sha256: string) => uploads.has(`${task} ${sha256}`);
}

async function addToTimelines(db: Database, notes: DeviceNote[]): Promise<void> {
  if (notes.length === 0) return;
  const events = given(notes, {
    deviceId: 'text',
    at: 'timestamptz',
    kind: 'text',
    message: 'text',
  });
  await sql`
    INSERT INTO device_events (device_id, at, kind, message)
    SELECT "deviceId", at, kind, message FROM ${events}`.execute(db);
}

async function challengeAgain(db: Database, standings: Map<string, Standing>): Promise<void> {
  const voided = [...standings].filter(([, { stage }]) => stage === 'void');
  if (voided.length === 0) return;
  const news = voided.map(([id]) => ({ device_id: id }));
  await db.insertInto('attestation_news').values(news).execute();
}

/** Judges answers in their order, in `db`'s transaction. A device never challenged has none. */
export async function judgeAnswers(db: Database, rows: Row[], intervalMs: number): Promise<void> {
  const ids = [...new Set(rows.map(({ deviceId }) => deviceId))];
  // The slow part comes before the locks.
  const answers = await checkSignatures(db, ids, rows);
  const imagesOf = await readKnownImages(db, answers);
  const isUploaded = await readUploads(db, answers);

  await lockDevices(db, ids);
  const challenged = await readStandings(db, ids);
  const changed = new Map<string, Standing>();
  const notes: DeviceNote[] = [];
  const changedHolds = new Map<string, boolean>();
  for (const answer of answers) {
    const { deviceId, attestation, receivedAt } = answer;
    const stored = challenged.get(deviceId);
    if (!stored) continue;

    const before = changed.get(deviceId) ?? stored.standing;
    const knowledge = { ...stored, images: imagesOf(attestation.digest), isUploaded };
    const after = judgeAnswer(before, answer, knowledge);
    if (after === before) continue;

    changed.set(deviceId, after);
    if (holdsUsage(after) !== holdsUsage(before)) changedHolds.set(deviceId, holdsUsage(after));
    const note = noteOn(before, after);
    if (note) notes.push({ ...note, deviceId, at: receivedAt });
  }
  if (changed.size === 0) return;

  await saveStandings(db, changed, intervalMs);
  await challengeAgain(db, changed);
  await addToTimelines(db, notes);
  // Last, since ingest waits for these locks.
  await tellIngest(db, changedHolds);
  await announce(db, ['devices']);
}
