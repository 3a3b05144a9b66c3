import { migrationNames } from '@sublet/api/platform/migrate';
import { z } from 'zod';
import { StackError } from '../system/errors.ts';
import { damaged, type EntryReader } from './entries.ts';

export const MANIFEST_ENTRY = 'manifest.json';
export const JOBS_ENTRY = 'jobs';
export const keyEntry = (name: string) => `pki/${name}`;
export const tableEntry = (name: string) => `tables/${encodeURIComponent(name)}`;

/** A plain name in one folder: no separator, and no leading dot. */
export const KEY_FILE_NAME = /^\w[\w.-]{0,99}$/;
export const MAX_KEY_FILES = 100;
const MAX_MANIFEST_BYTES = 4 * 2 ** 20;

const sqlName = z.string().min(1).max(63);

const manifest = z.object({
  subletVersion: z.string().regex(/^[\w.+-]{1,64}$/),
  takenAt: z.iso.datetime(),
  devicePort: z.int().min(1).max(65_535).optional(),
  keyFiles: z.array(z.string().regex(KEY_FILE_NAME, 'is an unsafe path')).max(MAX_KEY_FILES),
  migrations: z.array(z.string().regex(/^[\w.-]+$/)).min(1),
  tables: z.array(z.object({ name: sqlName, columns: z.array(sqlName) })),
  /** The last value that each has given. */
  sequences: z.record(sqlName, z.string().regex(/^-?\d+$/)),
});

export type Manifest = z.infer<typeof manifest>;
export type Table = Manifest['tables'][number];

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw damaged('its manifest is not JSON');
  }
}

export async function readManifest(reader: EntryReader): Promise<Manifest> {
  await reader.expectFormat();
  const text = (await reader.read(MANIFEST_ENTRY, MAX_MANIFEST_BYTES)).toString();
  const parsed = manifest.safeParse(parseJson(text));
  if (!parsed.success) {
    const [issue] = parsed.error.issues;
    throw damaged(`in its manifest, ${issue?.path.join('.') ?? ''} ${issue?.message ?? ''}`);
  }

  const known = await migrationNames();
  const unknown = parsed.data.migrations.find((name) => !known.includes(name));
  if (unknown === undefined) return parsed.data;
  throw new StackError(
    `The backup was made by a newer Sublet (${parsed.data.subletVersion}, with migration ` +
      `${unknown}). Upgrade this one to restore it.`,
  );
}
