import {
  type Release,
  type ReleaseUploadQuery,
  TRUSTS_NO_KEY,
  type UploadedRelease,
} from '@sublet/schemas/http/releases';
import { sql } from 'kysely';
import type { Database } from '../platform/database.ts';
import { conflict } from '../platform/http/problem.ts';
import { chipsOfFleet } from './fleet-chips.ts';
import { writeParts } from './parts.ts';
import { getRelease } from './read.ts';
import { requirePlainNames } from './rules/names.ts';
import { ImageError } from './rules/refusals.ts';
import { isSignedBy, readRelease, type SignedImage } from './rules/release-file.ts';
import { requireFitsSlot } from './rules/slot.ts';

const ID_DIGITS = 16;

interface Upload extends ReleaseUploadQuery {
  file: Buffer;
  by: string;
  slotBytes: number | undefined;
}

function wronglySigned(why: string): ImageError {
  return new ImageError('wrongly_signed', `The image is wrongly signed: ${why}`);
}

async function requireSignature(db: Database, signed: SignedImage): Promise<void> {
  // Locked, so that no release is added once the key's retirement has been answered.
  const key = await db
    .selectFrom('release_keys')
    .selectAll()
    .where('id', '=', signed.keyId)
    .forShare()
    .executeTakeFirst();
  if (!key) {
    throw wronglySigned(
      `its key ${signed.keyId} is unknown. Sign it with a registered key, or have the ` +
        'manufacturer register this one with sublet release trust.',
    );
  }
  if (key.retired_at !== null) {
    throw wronglySigned(`its key "${key.name}" is retired. Sign it with a key that is in use.`);
  }
  if (!isSignedBy(signed, key.point)) {
    throw wronglySigned('it or its signature was changed after signing. Sign it again.');
  }
}

async function requireChipOf(db: Database, fleet: string, chip: string): Promise<void> {
  const chips = await chipsOfFleet(db, fleet);
  if (chips.includes(chip)) return;
  throw new ImageError(
    'wrong_chip',
    `The image is for the wrong chip: it is for ${chip}, and fleet "${fleet}" takes ` +
      `${chips.join(' or ')}. Build it with --target ${chips.join(' or ')}.`,
  );
}

async function keysHeldBy(db: Database, image: Buffer): Promise<string[]> {
  const keys = await db
    .selectFrom('release_keys')
    .select(['id', 'point'])
    .where('retired_at', 'is', null)
    .execute();
  return keys.filter(({ point }) => image.includes(point)).map(({ id }) => id);
}

/** Says whether it was new. Of two uploads at once, the second waits here for the first. */
async function store(db: Database, signed: SignedImage, upload: Upload, now: Date) {
  const { chip, project, version, securityVersion, size, sha256, digest } = signed.facts;
  await sql`
    INSERT INTO images (digest, target, version, recorded_at, recorded_by)
    VALUES (${digest}, ${chip}, ${version}, ${now}, ${upload.by})
    ON CONFLICT DO NOTHING`.execute(db);

  const added = await db
    .insertInto('releases')
    .values({
      id: sha256.slice(0, ID_DIGITS),
      digest,
      chip,
      project,
      version,
      security_version: securityVersion,
      size_bytes: size,
      sha256,
      signature: signed.signature,
      key_id: signed.keyId,
      trusted_key_ids: await keysHeldBy(db, signed.image),
      notes: upload.notes ?? null,
      uploaded_at: now,
      uploaded_by: upload.by,
    })
    .onConflict((known) => known.doNothing())
    .returning('id')
    .executeTakeFirst();
  if (added) await writeParts(db, added.id, signed.image);
  return added !== undefined;
}

async function requireSameImage(db: Database, { facts }: SignedImage): Promise<Release> {
  const { id } = await db
    .selectFrom('releases')
    .select('id')
    .where('digest', '=', facts.digest)
    .executeTakeFirstOrThrow();
  const release = await getRelease(db, id);
  if (release.sha256 === facts.sha256) return release;
  throw conflict(
    'file',
    `Release ${release.version} has other bytes but the same ELF hash, so devices could not tell ` +
      'the two apart. Build the image again with a new version.',
  );
}

async function warningsOn(db: Database, release: Release, signed: SignedImage, upload: Upload) {
  const warnings: string[] = [];
  const { version } = release;
  if (upload.version !== undefined && upload.version !== version) {
    warnings.push(`The version "${upload.version}" was ignored: the image says "${version}".`);
  }
  if (release.trustedKeys.every(({ isRetired }) => isRetired)) warnings.push(TRUSTS_NO_KEY);
  if (release.key.id !== signed.keyId) {
    warnings.push(`The release keeps its first signature, by the key "${release.key.name}".`);
  }
  if (release.withdrawnAt !== null) warnings.push('The release stays withdrawn until restored.');

  const namesake = await db
    .selectFrom('releases')
    .select('id')
    .where((where) => where.and({ chip: release.chip, project: release.project, version }))
    .where('id', '!=', release.id)
    .executeTakeFirst();
  if (namesake) warnings.push(`Release ${namesake.id} is another image with the same version.`);
  return warnings;
}

/** Call it in a transaction. Throws an `ImageError` for a file that cannot be a release. */
export async function uploadRelease(
  db: Database,
  upload: Upload,
  now: Date,
): Promise<UploadedRelease> {
  const signed = readRelease(upload.file);
  requirePlainNames(signed.facts);
  requireFitsSlot(signed.facts, upload.slotBytes);
  if (upload.fleet !== undefined) await requireChipOf(db, upload.fleet, signed.facts.chip);
  await requireSignature(db, signed);

  const isNew = await store(db, signed, upload, now);
  const release = await requireSameImage(db, signed);
  return { ...release, isNew, warnings: await warningsOn(db, release, signed, upload) };
}
