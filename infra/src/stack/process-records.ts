import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { z } from 'zod';
import { inspectProcess } from '../system/processes.ts';

const recordSchema = z.object({
  name: z.string(),
  pid: z.int().positive(),
  birth: z.string(),
  folder: z.string(),
  stopSignal: z.enum(['SIGINT', 'SIGTERM']),
});
export type ProcessRecord = z.infer<typeof recordSchema>;
export type StopSignal = ProcessRecord['stopSignal'];

/** True only of the very process that was recorded, not of a later one with its id. */
export function isRunning({ pid, birth }: ProcessRecord): boolean {
  return inspectProcess(pid)?.birth === birth;
}

/** For a reader, which must neither make the folder nor tidy it. */
export function runningIn(dataDir: string): ProcessRecord[] {
  if (!existsSync(join(dataDir, 'run'))) return [];
  return new ProcessRecords(dataDir).running({ dropOthers: false });
}

/** Which processes serve a data folder, kept in its `run/` so that a later start can tell. */
export class ProcessRecords {
  readonly #dir: string;
  /** Tells the folder from a copy of it, whose records describe somebody else's processes. */
  readonly #folder: string;

  constructor(dataDir: string) {
    this.#dir = join(dataDir, 'run');
    mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
    const { dev, ino } = statSync(this.#dir, { bigint: true });
    this.#folder = `${dev}:${ino}`;
  }

  add(name: string, pid: number, stopSignal: StopSignal): void {
    const birth = inspectProcess(pid)?.birth;
    if (birth === undefined) return;
    const record: ProcessRecord = { name, pid, birth, folder: this.#folder, stopSignal };
    writeFileSync(this.#path(name, pid), JSON.stringify(record));
  }

  remove(name: string, pid: number): void {
    rmSync(this.#path(name, pid), { force: true });
  }

  /** The recorded processes that still run. The records of the others are dropped. */
  running({ dropOthers = true } = {}): ProcessRecord[] {
    const running: ProcessRecord[] = [];
    for (const file of readdirSync(this.#dir)) {
      const record = this.#read(file);
      if (!record) continue;
      if (record.folder === this.#folder && isRunning(record)) running.push(record);
      else if (dropOthers) this.remove(record.name, record.pid);
    }
    return running;
  }

  #read(file: string): ProcessRecord | undefined {
    try {
      return recordSchema.parse(JSON.parse(readFileSync(join(this.#dir, file), 'utf8')));
    } catch {
      // Being written or removed at this moment, or cut short by a crash.
      return undefined;
    }
  }

  #path(name: string, pid: number): string {
    return join(this.#dir, `${name}-${pid}.json`);
  }
}
