import { setImmediate as letOthersRun } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { type Desired, MAX_DESIRED_BYTES } from '@sublet/schemas/mqtt/desired';
import type { Database } from '../platform/database.ts';
import { isAnyOf } from '../platform/queries.ts';
import type { Services } from '../platform/services.ts';
import { chooseCertificates, type HeldCertificate, pointIn } from './device-keys.ts';
import { decryptValue } from './encryption.ts';
import { type PlainSecret, sealSecrets } from './rules/seal.ts';
import { keyOf, readSent, replaceSent, type Sent } from './sent.ts';

/** Without a value if secrets.key does not open it. */
type Stored = Omit<PlainSecret, 'value'> & { id: string; value: Buffer | undefined };

type Recipient = Pick<Sent, 'device_id' | 'task_id' | 'serial' | 'point'> & { version: number };

async function readStored(db: Database, states: Desired[], { authority }: Services) {
  const tasks = new Set(states.flatMap((state) => state.tasks.map(({ task }) => task)));
  const rows = await db
    .selectFrom('task_secrets')
    .select(['id', 'task_id', 'name', 'use', 'encrypted'])
    .where(isAnyOf('task_id', [...tasks]))
    .orderBy('id')
    .execute();

  const byTask = new Map<string, Stored[]>();
  for (const row of rows) {
    const { id, task_id, name, use } = row;
    const secret = { id, name, use, value: decryptValue(authority.secrets, row) };
    byTask.set(task_id, [...(byTask.get(task_id) ?? []), secret]);
  }
  return byTask;
}

/** What was sent before, if that still does. It needs no secrets.key, and so outlasts its loss. */
function sealFor({ version, ...recipient }: Recipient, stored: Stored[], last?: Sent): Sent {
  const earlier = last?.point.equals(recipient.point) ? last : undefined;
  const readable = stored.flatMap(({ value, ...secret }) => (value ? { ...secret, value } : []));
  const idsIn = (secrets: Stored[]) => secrets.map(({ id }) => id);
  const held = (secrets: Stored[]) => isDeepStrictEqual(earlier?.secret_ids, idsIn(secrets));
  if (earlier && (held(stored) || held(readable))) {
    return earlier.serial === recipient.serial ? earlier : { ...earlier, ...recipient };
  }

  const { task_id, point } = recipient;
  return {
    ...recipient,
    sealed: readable.length > 0 ? sealSecrets(task_id, readable, point) : null,
    secret_ids: idsIn(readable),
    versions: readable.map(
      ({ id }) => earlier?.versions[earlier.secret_ids.indexOf(id)] ?? version,
    ),
  };
}

/** Adds them to the state, oldest placement first. Gives the rows, emptied where there was no room. */
function addWhileRoom(state: Desired, rows: Sent[]): Sent[] {
  let spareBytes = MAX_DESIRED_BYTES - Buffer.byteLength(JSON.stringify(state));
  return rows.map((row) => {
    const entry = state.tasks.find(({ task }) => task === row.task_id);
    if (!entry || !row.sealed) return row;
    const text = row.sealed.toString('base64');
    const fieldBytes = `,"secrets":"${text}"`.length;
    if (fieldBytes > spareBytes) return { ...row, sealed: null, secret_ids: [], versions: [] };
    spareBytes -= fieldBytes;
    entry.secrets = text;
    return row;
  });
}

function sealForDevice(
  [deviceId, state]: [string, Desired],
  certificate: HeldCertificate,
  stored: Map<string, Stored[]>,
  before: Map<string, Sent>,
): Sent[] {
  const { serial } = certificate;
  const lastOf = (task: string) => before.get(keyOf(deviceId, task));
  // Reading a certificate costs as much as sealing does.
  const known = state.tasks.map(({ task }) => lastOf(task)).find((row) => row?.serial === serial);
  const point = known?.point ?? pointIn(certificate);
  if (!point) return [];

  const recipient = { device_id: deviceId, serial, point, version: state.version };
  const rows = state.tasks.flatMap(({ task }) => {
    const secrets = stored.get(task);
    return secrets ? sealFor({ ...recipient, task_id: task }, secrets, lastOf(task)) : [];
  });
  return addWhileRoom(state, rows);
}

/** Marks the secrets that did not open and that a device lacks, to be sent once the key is back. */
async function noteHeldBack({ db, log }: Services, stored: Map<string, Stored[]>, sent: Sent[]) {
  const ids = new Set<string>();
  for (const { task_id, secret_ids } of sent) {
    for (const { id, value } of stored.get(task_id) ?? []) {
      if (!value && !secret_ids.includes(id)) ids.add(id);
    }
  }
  if (ids.size === 0) return;
  log.error("Tenants' secrets are held back, as secrets.key is not the one that encrypted them");
  // One at a time, so that this cannot deadlock with a change that deletes several.
  for (const id of ids) {
    await db.updateTable('task_secrets').set({ held_back: true }).where('id', '=', id).execute();
  }
}

/** Gives each task in the states its secrets, sealed to that device. They were read in `snapshot`. */
export async function addSealedSecrets(
  services: Services,
  snapshot: Database,
  states: Map<string, Desired>,
): Promise<void> {
  const stored = await readStored(snapshot, [...states.values()], services);
  const before = await readSent(snapshot, [...states.keys()]);
  const hosts = [...states].filter(([, { tasks }]) => tasks.some(({ task }) => stored.has(task)));
  const hostIds = hosts.map(([id]) => id);
  const certificates = await chooseCertificates(snapshot, hostIds);
  for (const [, { tasks }] of hosts) {
    for (const entry of tasks) delete entry.secrets;
  }

  const after: Sent[] = [];
  for (const host of hosts) {
    const certificate = certificates.get(host[0]);
    if (certificate) after.push(...sealForDevice(host, certificate, stored, before));
    await letOthersRun();
  }
  await replaceSent(services.db, before, after);
  await noteHeldBack(services, stored, after);
}
