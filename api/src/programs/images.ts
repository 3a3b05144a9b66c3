import { isDeepStrictEqual } from 'node:util';
import type { FleetProgram, Image, NewImage } from '@sublet/schemas/http/programs';
import { type InferResult, sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { pageNewestFirst } from '../platform/http/paging.ts';
import { conflict, invalidField, notFound } from '../platform/http/problem.ts';
import { isAnyOf } from '../platform/queries.ts';
import { isCurrent } from './read.ts';

async function requireFleet(db: Database, id: string): Promise<void> {
  const fleet = db.selectFrom('fleets').select('id').where('id', '=', id);
  if (!(await fleet.executeTakeFirst())) throw notFound('fleet', id);
}

/** The current programs of each task that is placed in the fleet, or that stands to be. */
export async function listFleetPrograms(db: Database, fleet: string): Promise<FleetProgram[]> {
  await requireFleet(db, fleet);
  const { rows } = await sql<FleetProgram>`
    SELECT programs.id, programs.task_id AS task, sha256
    FROM task_programs JOIN programs USING (task_id)
    WHERE ${isCurrent} AND programs.task_id IN (
      SELECT task_id FROM placements JOIN devices ON devices.id = device_id
      WHERE fleet_id = ${fleet} AND until IS NULL
      UNION
      SELECT task_id FROM standing_placements
      WHERE ended_at IS NULL AND (fleet_id = ${fleet} OR tag IN (
        SELECT unnest(tags) FROM devices WHERE fleet_id = ${fleet} AND archived_at IS NULL
      ))
    )
    ORDER BY task, child_name NULLS FIRST`.execute(db);
  return rows;
}

function selectImages(db: Database, fleet: string) {
  return db
    .selectFrom('fleet_images')
    .innerJoin('images', 'digest', 'image_digest')
    .selectAll('images')
    .select([
      'position',
      sql<Image['programs']>`(
        SELECT coalesce(json_agg(
          json_build_object('id', id, 'task', task_id, 'flashBytes', flash_bytes) ORDER BY id
        ), '[]')
        FROM image_programs JOIN programs ON id = program_id WHERE image_digest = digest
      )`.as('programs'),
      sql<number>`(
        SELECT count(*)::int FROM device_inventories JOIN devices ON id = device_id
        WHERE image_digest = digest AND fleet_id = ${fleet} AND archived_at IS NULL
      )`.as('device_count'),
    ])
    .where('fleet_id', '=', fleet);
}

function present(row: InferResult<ReturnType<typeof selectImages>>[number]): Image {
  return {
    digest: row.digest,
    target: row.target,
    version: row.version,
    programs: row.programs,
    deviceCount: row.device_count,
    recordedAt: row.recorded_at.toISOString(),
    recordedBy: row.recorded_by,
  };
}

export async function listImages(
  db: Database,
  fleet: string,
  query: { limit: number; cursor?: string | undefined },
) {
  await requireFleet(db, fleet);
  return pageNewestFirst(selectImages(db, fleet), query, present);
}

async function requireApproved(db: Database, ids: string[]): Promise<void> {
  const known = await db
    .selectFrom('programs')
    .select(['id', 'status'])
    .where(isAnyOf('id', ids))
    .execute();
  const statuses = new Map(known.map(({ id, status }) => [id, status]));
  for (const id of ids) {
    const status = statuses.get(id);
    if (!status) throw invalidField('programs', `there is no program "${id}"`);
    if (status !== 'approved') {
      throw conflict('programs', `"${id}" is ${status}, not approved; build the image again`);
    }
  }
}

async function hasImage(db: Database, fleet: string, digest: string): Promise<boolean> {
  const found = await db
    .selectFrom('fleet_images')
    .select('image_digest')
    .where('fleet_id', '=', fleet)
    .where('image_digest', '=', digest)
    .executeTakeFirst();
  return found !== undefined;
}

function contentOf({ target, version, programs }: NewImage) {
  return { target, version, programs: programs.map(({ id }) => id).sort() };
}

/** Recording the same image again changes nothing, except to add its file. */
export async function recordImage(
  db: Database,
  { fleet, image, by }: { fleet: string; image: NewImage; by: string },
  now: Date,
): Promise<Image> {
  const { digest, target, version, programs } = image;
  await requireFleet(db, fleet);
  // Devices may still run an image whose program was revoked, and its files must stay recordable.
  if (!(await hasImage(db, fleet, digest))) await requireApproved(db, contentOf(image).programs);

  // A release that was uploaded first has made the row, without knowing the programs.
  const isUndescribed = sql<boolean>`
    NOT EXISTS (SELECT FROM fleet_images WHERE image_digest = ${digest})
    AND NOT EXISTS (SELECT FROM image_programs WHERE image_digest = ${digest})`;
  const added = await db
    .insertInto('images')
    .values({ digest, target, version, recorded_at: now, recorded_by: by })
    .onConflict((known) =>
      known
        .column('digest')
        .doUpdateSet({ recorded_at: now, recorded_by: by })
        .where(isUndescribed),
    )
    .returning('digest')
    .executeTakeFirst();
  if (added && programs.length > 0) {
    const rows = programs.map(({ id, flashBytes }) => ({
      image_digest: digest,
      program_id: id,
      flash_bytes: flashBytes,
    }));
    await db
      .insertInto('image_programs')
      .values(rows)
      .onConflict((known) => known.doNothing())
      .execute();
  }
  await db
    .insertInto('fleet_images')
    .values({ fleet_id: fleet, image_digest: digest })
    .onConflict((known) => known.doNothing())
    .execute();

  const row = await selectImages(db, fleet).where('digest', '=', digest).executeTakeFirstOrThrow();
  if (!isDeepStrictEqual(contentOf(row), contentOf(image))) {
    throw conflict('digest', 'is recorded already, with another target, version or programs');
  }
  if (image.file) {
    const { sha256, sizeBytes } = image.file;
    await db
      .insertInto('image_files')
      .values({ digest, sha256, size_bytes: sizeBytes, recorded_at: now })
      .onConflict((known) => known.doNothing())
      .execute();
  }
  return present(row);
}
