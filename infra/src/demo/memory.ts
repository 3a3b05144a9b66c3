import { existsSync } from 'node:fs';
import { mkdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { writeAtomically } from '@sublet/api/pki/files';
import { DAY_MS } from '@sublet/schemas/durations';
import { credentials } from '@sublet/schemas/http/certificates';
import { z } from 'zod';
import { flash } from '../simulator/updates/flash.ts';
import { StackError } from '../system/errors.ts';
import { openDemoKey } from './signing.ts';

const PILOT_MS = 7 * DAY_MS;

const placedTask = z.object({ task: z.string(), tier: z.string(), sinceMs: z.int() });
export type PlacedTask = z.infer<typeof placedTask>;

/** A stretch of a device's past still to send. It keeps its tasks, so that a replay is the same. */
const gap = z.object({ fromMs: z.int(), toMs: z.int(), tasks: z.array(placedTask) });
export type Gap = z.infer<typeof gap>;

const progress = z.object({
  /** When the demo first ran. */
  beganMs: z.int(),
  /** Each is done once, so that what a user removes stays removed. */
  done: z.array(
    z.enum([
      'users',
      'fleet',
      'findings',
      'billing',
      'pilot-invoice',
      'invoices',
      'settings',
      'control',
      'virtual-fleets',
      'rollout',
      'crashing-release',
    ]),
  ),
  /** No device's time after this has been reported, or promised to a gap. */
  claimedUntilMs: z.int().optional(),
  /** By device, oldest first. */
  gaps: z.record(z.string(), z.array(gap)),
  /** The last that was begun for the virtual devices. */
  virtualRelease: z
    .object({ minor: z.int(), programs: z.array(z.string()), isPending: z.boolean().optional() })
    .optional(),
});

export interface Stored<Value> {
  value: Value;
  save: () => Promise<void>;
}

async function openFile<Value>(path: string, schema: z.ZodType<Value>, initial: Value) {
  let value = initial;
  try {
    if (existsSync(path)) value = schema.parse(JSON.parse(await readFile(path, 'utf8')));
  } catch {
    // The parser's message could quote a password or a key.
    throw new StackError(`${path} is damaged. Restore it, or start with --empty.`);
  }

  // One write at a time, so that an older state cannot land on a newer one.
  let writing = Promise.resolve();
  const write = () => writeAtomically(path, JSON.stringify(value));
  return { value, save: () => (writing = writing.then(write)) } satisfies Stored<Value>;
}

export type Memory = Awaited<ReturnType<typeof openMemory>>;

/** What the demo keeps between starts, in files that only their owner can read. */
export async function openMemory(dataDir: string, nowMs: number) {
  const dir = join(dataDir, 'demo');
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const fresh = { beganMs: nowMs, done: [], gaps: {} };
  return {
    passwords: await openFile(join(dir, 'passwords.json'), z.record(z.string(), z.string()), {}),
    credentials: await openFile(join(dir, 'devices.json'), z.record(z.string(), credentials), {}),
    progress: await openFile(join(dir, 'progress.json'), progress, fresh),
    flash: await openFile(join(dir, 'flash.json'), z.record(z.string(), flash), {}),
    releaseKey: await openDemoKey(join(dir, 'release.key')),
  };
}

export type Stage = z.infer<typeof progress>['done'][number];

/** `work` is run again if the demo is killed during it, so it must be safe to repeat. */
export async function once({ progress }: Memory, stage: Stage, work: () => Promise<void>) {
  if (progress.value.done.includes(stage)) return;
  await work();
  progress.value.done.push(stage);
  await progress.save();
}

/** The first instant of the UTC month before the demo first ran. */
export function historyStartMs({ progress }: Memory): number {
  const began = new Date(progress.value.beganMs);
  return Date.UTC(began.getUTCFullYear(), began.getUTCMonth() - 1);
}

/** A few devices begin in the month before that. */
export function pilotStartMs(memory: Memory): number {
  return historyStartMs(memory) - PILOT_MS;
}
