import type { FieldError } from '@sublet/schemas/http/common';
import type { ImportQuery } from '@sublet/schemas/http/device-import';
import type { Authority } from '../../pki/authority.ts';
import type { Database } from '../../platform/database.ts';
import { Problem } from '../../platform/http/problem.ts';
import { isAnyOf, unknownReference } from '../../platform/queries.ts';
import { type DeviceCertificate, issueCertificate } from '../certificates/certificates.ts';
import { idsOf } from '../devices/locks.ts';
import { type DeviceFile, type DeviceRow, readDeviceFile } from './device-file.ts';

/** Few enough that requests and ingest get a turn every few milliseconds. */
const CERTIFICATES_AT_ONCE = 4;

export function alreadyEnrolled({ row, id }: DeviceRow): FieldError {
  return { row, field: 'id', message: `"${id}" is already enrolled, in use or archived` };
}

export function refuseRows(problems: FieldError[]): Problem {
  const named = problems
    .slice(0, 3)
    .map(({ row = 0, field, message }) => `Row ${row}, ${field}: ${message}.`);
  const more =
    problems.length > named.length ? ` There are ${problems.length} problems in all.` : '';
  return new Problem(422, `Nothing was imported. ${named.join(' ')}${more}`, problems);
}

/** Reads the file and compares it with what exists. The preview and the import both start here. */
export async function examineFile(
  db: Database,
  bytes: Buffer,
  defaults: ImportQuery,
): Promise<DeviceFile> {
  const fleets = new Set(idsOf(await db.selectFrom('fleets').select('id').execute()));
  if (defaults.fleet && !fleets.has(defaults.fleet)) {
    throw unknownReference('fleet', defaults.fleet);
  }

  const file = await readDeviceFile(bytes, defaults);
  const existing = await db
    .selectFrom('devices')
    .select('id')
    .where(isAnyOf('id', idsOf(file.rows)))
    .execute();
  const enrolled = new Set(idsOf(existing));

  const problems = [...file.problems];
  for (const device of file.rows) {
    if (enrolled.has(device.id)) problems.push(alreadyEnrolled(device));
    if (!fleets.has(device.fleet)) {
      problems.push({
        row: device.row,
        field: 'fleet',
        message: `there is no fleet "${device.fleet}"`,
      });
    }
  }
  return {
    ...file,
    rows: file.rows.filter((device) => !enrolled.has(device.id) && fleets.has(device.fleet)),
    problems: problems.sort((a, b) => (a.row ?? 0) - (b.row ?? 0)),
  };
}

export async function issueForAll(
  authority: Authority,
  ids: string[],
  now: Date,
  signal: AbortSignal,
): Promise<DeviceCertificate[]> {
  const issued: DeviceCertificate[] = [];
  for (let start = 0; start < ids.length; start += CERTIFICATES_AT_ONCE) {
    signal.throwIfAborted();
    const batch = ids.slice(start, start + CERTIFICATES_AT_ONCE);
    issued.push(
      ...(await Promise.all(
        batch.map((deviceId) => issueCertificate(authority, { deviceId, now })),
      )),
    );
  }
  return issued;
}
