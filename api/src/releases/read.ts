import type { Release } from '@sublet/schemas/http/releases';
import { type InferResult, type RawBuilder, sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { pageNewestFirst } from '../platform/http/paging.ts';
import { notFound } from '../platform/http/problem.ts';
import { instantOrNull } from '../platform/queries.ts';
import { PART_BYTES, readPart } from './parts.ts';
import { trailerOf } from './rules/release-file.ts';

const keyReference: RawBuilder<unknown> = sql`
  json_build_object('id', key.id, 'name', key.name, 'isRetired', key.retired_at IS NOT NULL)`;

function selectReleases(db: Database) {
  return db
    .selectFrom('releases')
    .selectAll()
    .select([
      sql<Release['key']>`(
        SELECT ${keyReference} FROM release_keys AS key WHERE key.id = key_id
      )`.as('key'),
      sql<Release['trustedKeys']>`(
        SELECT coalesce(json_agg(${keyReference} ORDER BY added_at), '[]')
        FROM release_keys AS key WHERE key.id = ANY (trusted_key_ids)
      )`.as('trusted_keys'),
      sql<Release['programs']>`(
        SELECT coalesce(json_agg(json_build_object(
          'id', programs.id, 'label', label, 'task', task_id, 'tenant', tenant_id,
          'tenantName', tenants.name, 'isApproved', programs.status = 'approved',
          'flashBytes', flash_bytes
        ) ORDER BY task_id, programs.id), '[]')
        FROM image_programs
        JOIN programs ON programs.id = program_id
        JOIN tasks ON tasks.id = task_id
        JOIN tenants ON tenants.id = tenant_id
        WHERE image_digest = releases.digest
      )`.as('programs'),
      sql<number>`(
        SELECT count(*)::int FROM device_inventories JOIN devices ON devices.id = device_id
        WHERE image_digest = releases.digest AND archived_at IS NULL
      )`.as('device_count'),
    ]);
}

function present(row: InferResult<ReturnType<typeof selectReleases>>[number]): Release {
  return {
    id: row.id,
    version: row.version,
    chip: row.chip,
    project: row.project,
    securityVersion: Number(row.security_version),
    size: row.size_bytes,
    sha256: row.sha256,
    digest: row.digest,
    notes: row.notes,
    key: row.key,
    trustedKeys: row.trusted_keys,
    programs: row.programs,
    deviceCount: row.device_count,
    uploadedAt: row.uploaded_at.toISOString(),
    uploadedBy: row.uploaded_by,
    withdrawnAt: instantOrNull(row.withdrawn_at),
  };
}

export async function getRelease(db: Database, id: string): Promise<Release> {
  const row = await selectReleases(db).where('id', '=', id).executeTakeFirst();
  if (!row) throw notFound('release', id);
  return present(row);
}

export async function listReleases(
  db: Database,
  query: { limit: number; cursor?: string | undefined; chip?: string | undefined },
) {
  let releases = selectReleases(db);
  if (query.chip) releases = releases.where('chip', '=', query.chip);
  return pageNewestFirst(releases, query, present);
}

/** The file as it was uploaded, and a name that is safe to save it under. */
export async function readReleaseFile(db: Database, id: string) {
  const row = await db.selectFrom('releases').selectAll().where('id', '=', id).executeTakeFirst();
  if (!row) throw notFound('release', id);

  const parts: Buffer[] = [];
  while (parts.length * PART_BYTES < row.size_bytes) {
    parts.push(await readPart(db, id, parts.length));
  }
  const stem = `${row.project}-${row.version}-${row.chip}`.replace(/^\W|[^\w.+-]/g, '_');
  return {
    name: `${stem}.release`,
    bytes: Buffer.concat([...parts, trailerOf({ signature: row.signature, keyId: row.key_id })]),
  };
}
