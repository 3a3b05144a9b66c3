import { existsSync } from 'node:fs';
import { readFile, statfs } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { findPrograms, programsAreAtHand } from '../programs/programs.ts';
import { checkClusterVersion, majorVersion } from '../stack/cluster.ts';
import { run } from '../system/run.ts';
import { failed, ok, skipped, type Verdict, warning } from './finding.ts';
import { type Installation, processOf } from './installation.ts';

const GB = 1e9;
/** The database's log alone may take 2 GB between checkpoints, and the broker's queue as much. */
const LOW_DISK_BYTES = 5 * GB;
const NO_DISK_BYTES = 0.5 * GB;
const LOW_DISK_SHARE = 0.05;
/** For the broker's own files, the services, and old connections of devices that reconnect. */
const SPARE_FILES = 1000;

export async function checkPrograms(installation: Installation): Promise<Verdict> {
  const { ownsDatabase, ownsBroker, dataDir } = installation;
  if (!ownsDatabase && !ownsBroker) return skipped('The database and the broker run elsewhere');
  if (!programsAreAtHand()) return ok('The next start downloads PostgreSQL and Mosquitto');

  const programs = await findPrograms();
  const found: string[] = [];
  if (ownsDatabase && dataDir) {
    const version = await majorVersion(programs('postgres'));
    const dir = join(dataDir, 'postgres');
    if (existsSync(join(dir, 'data'))) await checkClusterVersion(dir, version);
    found.push(`PostgreSQL ${version}`);
  }
  if (ownsBroker) found.push(programs('mosquitto'));
  return ok(found.join(' and '));
}

export function judgeDisk(dir: string, freeBytes: number, totalBytes: number): Verdict {
  const detail = `${(freeBytes / GB).toFixed(1)} GB free for ${dir}`;
  const advice = 'Free some space or enlarge the disk: the database stops when it is full.';
  if (freeBytes < NO_DISK_BYTES) return failed(detail, advice);
  const isLow = freeBytes < Math.max(LOW_DISK_BYTES, totalBytes * LOW_DISK_SHARE);
  return isLow ? warning(detail, advice) : ok(detail);
}

export async function checkDisk({ dataDir }: Installation): Promise<Verdict> {
  if (!dataDir) return skipped("No data folder: watch the database's and the broker's disks");
  let existing = dataDir;
  while (!existsSync(existing)) existing = dirname(existing);
  const { bavail, blocks, bsize } = await statfs(existing);
  return judgeDisk(dataDir, bavail * bsize, blocks * bsize);
}

/** Of the running broker, or else the one that a broker started from here would inherit. */
async function openFileLimit(brokerPid: number | undefined): Promise<number> {
  const limits = `/proc/${brokerPid ?? 'self'}/limits`;
  const limit = existsSync(limits)
    ? /^Max open files +(\w+)/m.exec(await readFile(limits, 'utf8'))?.[1]
    : await run('/bin/sh', ['-c', 'ulimit -n']);
  return Number(limit) || Infinity;
}

export function judgeOpenFiles(limit: number, devices: number): Verdict {
  const detail = `The broker may open ${limit} files, and each connected device takes one`;
  const wanted = devices + SPARE_FILES;
  if (limit >= wanted) return ok(detail);
  const advice = `Raise the hard limit past ${wanted} (ulimit -Hn, or LimitNOFILE), and restart.`;
  return (limit <= devices ? failed : warning)(`${detail}: you have ${devices}`, advice);
}

export async function checkOpenFiles(installation: Installation, devices: number) {
  if (!installation.ownsBroker) return skipped('The broker runs elsewhere: check its limit there');
  return judgeOpenFiles(await openFileLimit(processOf(installation, 'broker')?.pid), devices);
}
