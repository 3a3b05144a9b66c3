import type { Database } from '../platform/database.ts';

/** Stored releases depend on it, so it cannot change. */
export const PART_BYTES = 256 * 1024;

/** Call it in the transaction that adds the release. */
export async function writeParts(db: Database, releaseId: string, image: Buffer): Promise<void> {
  for (let position = 0; position * PART_BYTES < image.length; position++) {
    const bytes = image.subarray(position * PART_BYTES, (position + 1) * PART_BYTES);
    await db
      .insertInto('release_parts')
      .values({ release_id: releaseId, position, bytes })
      .execute();
  }
}

export async function readPart(db: Database, releaseId: string, position: number): Promise<Buffer> {
  const { bytes } = await db
    .selectFrom('release_parts')
    .select('bytes')
    .where('release_id', '=', releaseId)
    .where('position', '=', position)
    .executeTakeFirstOrThrow();
  return bytes;
}
