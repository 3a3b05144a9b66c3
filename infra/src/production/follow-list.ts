import { readListUnless } from '@sublet/api/fleet/certificates/stored-list';
import { writeAtomically } from '@sublet/api/pki/files';
import { openDatabase, sqlStateOf } from '@sublet/api/platform/database';
import { pause } from '@sublet/api/platform/repeat';
import { errorMessage } from '../system/errors.ts';

const LOOK_EVERY_MS = 100;
const REST_AFTER_FAILURE_MS = 500;
const UNDEFINED_TABLE = '42P01';

/** Keeps the file at `path` the same as the database's revocation list, through any outage. */
export function followRevocationList(
  databaseUrl: string,
  path: string,
  report: (line: string) => void,
) {
  const db = openDatabase(databaseUrl);
  const stopping = new AbortController();
  let version: string | undefined;

  async function copyIfNew(): Promise<void> {
    const list = await readListUnless(db, version);
    if (!list) return;
    await writeAtomically(path, list.pem);
    version = list.version;
  }

  async function loop(): Promise<void> {
    let lastFault: string | undefined;
    while (!stopping.signal.aborted) {
      const fault = await copyIfNew().then(
        () => undefined,
        (error: unknown) =>
          sqlStateOf(error) === UNDEFINED_TABLE
            ? 'the database is not set up'
            : errorMessage(error),
      );
      if (fault !== lastFault) {
        report(
          fault === undefined
            ? 'Following the revocation list again'
            : `Cannot fetch the revocation list: ${fault}`,
        );
      }
      lastFault = fault;
      await pause(fault === undefined ? LOOK_EVERY_MS : REST_AFTER_FAILURE_MS, stopping.signal);
    }
  }

  const finished = loop();
  return {
    hasFetched: () => version !== undefined,
    async stop() {
      stopping.abort();
      await finished;
      await db.destroy();
    },
  };
}
