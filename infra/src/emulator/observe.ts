// Plays the server's part for a virtual device that has one task and no network.
import { SECOND_MS } from '@sublet/schemas/durations';
import type { Desired, DesiredTier } from '@sublet/schemas/mqtt/desired';
import { type Report, report as reportSchema } from '@sublet/schemas/mqtt/report';
import type { ConsoleLine } from '../firmware/device-console.ts';
import type { Recording } from '../firmware/recordings.ts';
import { VirtualDevice } from '../firmware/virtual-device.ts';
import { StackError } from '../system/errors.ts';
import { readBatch } from './messages.ts';

export const PROGRAM_ID = '0000000000000001';
export const TASK = 'program';
const LONGEST_WAIT_FOR_REPORT_MS = 60 * SECOND_MS;
/** A device sends its tasks' messages once a second. */
const LONGEST_WAIT_FOR_MESSAGES_MS = 1200;
/** Above all that the options allow, so that any reservation fits. */
const TASK_MEMORY_BYTES = 64 * 1024 * 1024;

export interface Setting {
  tier: DesiredTier;
  stackBytes: number;
  memoryBytes: number;
  durationMs: number;
  /** Zero stays awake. */
  deepSleepMs: number;
  roundsPerWake: number;
  grants: string[];
  recordings: Recording[];
  sealedSecrets?: string;
}

export interface Observation {
  /** It includes a deep sleep that has begun, so that it covers whole cycles. */
  spanMs: number;
  ticks: number;
  turns: number;
  preemptions: number;
  deepSleeps: number;
  peakStackBytes: number;
  peakMemoryBytes: number;
  droppedLines: number;
  messages: number;
  /** Messages and lines of the log for which the outbox or the quota had no room. */
  undelivered: number;
  trap: string | null;
}

interface Watcher {
  image: string;
  dir: string;
  /** The program may have messages on their way when the run ends. */
  publishes: boolean;
  /** Ends the run early, with its figures. */
  signal: AbortSignal;
  log: (text: string, atMs: number) => void;
}

function desiredFor(setting: Setting, version: number): Desired {
  const { tier, stackBytes, memoryBytes, deepSleepMs, roundsPerWake, grants } = setting;
  const task = { task: TASK, tier: tier.tier, banned: false, programs: [PROGRAM_ID] };
  return {
    version,
    tasks: [{ ...task, stackBytes, memoryBytes, grants, secrets: setting.sealedSecrets }],
    tiers: [tier],
    scheduler: { policy: 'cooperative', sliceMs: tier.sliceMs, roundsPerWake },
    sleepMs: deepSleepMs,
    // A sleeper then reports at every wake.
    reportIntervalMs: Math.min(SECOND_MS, deepSleepMs || SECOND_MS),
  };
}

function countersIn(report: Report, deepSleepMs: number) {
  const [entry] = report.tasks;
  return {
    spanMs: report.elapsedMs + (report.sleeping ? deepSleepMs : 0),
    ticks: entry?.ticks ?? 0,
    turns: entry?.slices ?? 0,
    preemptions: entry?.preemptions ?? 0,
  };
}

/** Runs the device until the time is up, the program traps, or `signal` aborts. */
export async function observe(setting: Setting, watcher: Watcher): Promise<Observation> {
  const { image, dir, signal, log } = watcher;
  const options = { stdio: true, showMemory: true, taskMemoryBytes: TASK_MEMORY_BYTES };
  const device = new VirtualDevice({ image, dir, recordings: setting.recordings, ...options });
  const seen: Observation = {
    ...{ spanMs: 0, ticks: 0, turns: 0, preemptions: 0, deepSleeps: 0 },
    ...{ peakStackBytes: 0, peakMemoryBytes: 0, droppedLines: 0, trap: null },
    ...{ messages: 0, undelivered: 0 },
  };
  const startMs = performance.now();
  const timers: NodeJS.Timeout[] = [];
  let version = 1;
  let isEnding = false;
  let isAsleep = false;
  let lastReportAtMs: number | undefined;

  await new Promise<void>((finish, reject) => {
    const fail = (why: string) => reject(new StackError(`The virtual device ${why}`));

    /** A device answers a new version with a report, as soon as the present turn has ended. */
    function end(): void {
      if (isEnding) return;
      isEnding = true;
      if (isAsleep) finish();
      device.send('desired', desiredFor(setting, ++version));
      timers.push(setTimeout(() => fail('gave no last report.'), LONGEST_WAIT_FOR_REPORT_MS));
    }

    function onReport(report: Report): void {
      Object.assign(seen, countersIn(report, setting.deepSleepMs));
      if (report.ack) device.send('ack', { epoch: report.epoch, seq: report.seq });
      const crash = report.events?.find(({ kind }) => kind === 'crash');
      if (crash) seen.trap = crash.trap ?? 'unknown';
      if (crash) end();
      if (!isEnding || report.desiredVersion !== version) return;
      lastReportAtMs = performance.now() - startMs;
      if (watcher.publishes) timers.push(setTimeout(finish, LONGEST_WAIT_FOR_MESSAGES_MS));
      else finish();
    }

    function onData(published: unknown): void {
      const { messages, dropped } = readBatch(published);
      const nowMs = performance.now() - startMs;
      seen.undelivered += dropped;
      for (const { text, ageMs } of messages) {
        if (nowMs - ageMs > (lastReportAtMs ?? Infinity)) continue;
        seen.messages++;
        log(text, nowMs - ageMs);
      }
    }

    function onLine(line: ConsoleLine): void {
      if (line.type === 'data') onData(line.data);
      if (lastReportAtMs !== undefined && line.type !== 'sleep') {
        if (line.type === 'data') finish();
        return;
      }
      if (line.type === 'report') onReport(reportSchema.parse(line.report));
      if (line.type === 'link' && line.up) device.send('desired', desiredFor(setting, version));
      if (line.type === 'dropped') seen.droppedLines += line.lines;
      if (line.type === 'memory') {
        seen.peakStackBytes = Math.max(seen.peakStackBytes, line.stackBytes);
        seen.peakMemoryBytes = Math.max(seen.peakMemoryBytes, line.memoryBytes);
      }
      if (line.type === 'sleep') {
        seen.deepSleeps++;
        isAsleep = true;
        if (isEnding) finish();
      }
      if (line.type !== 'log') return;
      if (line.kind === 'log') log(line.text, performance.now() - startMs);
      if (line.kind === 'pin') log(`(pin ${line.text})`, performance.now() - startMs);
      if (['task_not_started', 'desired_refused'].includes(line.kind)) {
        fail(`did not start the program: ${line.text}`);
      }
    }

    device.on('line', onLine);
    device.on('boot', () => (isAsleep = false));
    device.on('crash', (description) => fail(`itself crashed: ${description}`));
    device.on('off', (error) => reject(error ?? new StackError('The virtual device was stopped.')));
    device.start();
    timers.push(setTimeout(end, setting.durationMs));
    signal.addEventListener('abort', end);
  }).finally(async () => {
    device.removeAllListeners();
    for (const timer of timers) clearTimeout(timer);
    await device.cutPower();
  });
  return seen;
}
