import { HOUR_MS } from '@sublet/schemas/durations';
import { type Data, type DataEntry, ENTRY_OVERHEAD_BYTES } from '@sublet/schemas/mqtt/data';
import { numbersIn } from './payload.ts';
import { type Allowance, spend } from './quota.ts';

/** The age is the device's word, so it earns only so much allowance. */
const MAX_CREDITED_AGE_MS = HOUR_MS;

export interface Batch extends Data {
  deviceId: string;
  receivedAtMs: number;
}

/** A task on a device, from which its messages are therefore believed. */
export interface Source extends Allowance {
  task: string;
  device: string;
  placedAtMs: number;
}

export interface Tally {
  task: string;
  lastNumber: number;
  stored: number;
  storedBytes: number;
  droppedOnDevices: number;
  droppedByServer: number;
}

export interface NewMessage extends Pick<DataEntry, 'task' | 'kind' | 'payload'> {
  number: number;
  device: string;
  topic: string | null;
  atMs: number;
  fields: Record<string, number> | null;
}

export function sourceKey(task: string, device: string): string {
  return `${task}/${device}`;
}

export function tasksIn({ entries, dropped }: Data): string[] {
  return [...new Set([...entries, ...(dropped ?? [])].map(({ task }) => task))];
}

/** Decides which entries are kept, and counts the rest. */
export class Intake {
  readonly messages: NewMessage[] = [];
  readonly tallies = new Map<string, Tally>();
  /** Those whose allowance has changed. */
  readonly charged = new Set<Source>();
  private readonly sources: Map<string, Source>;
  private readonly sentAfterMs: number;

  constructor(sources: Source[], lastNumbers: Map<string, number>, sentAfterMs: number) {
    this.sources = new Map(sources.map((one) => [sourceKey(one.task, one.device), { ...one }]));
    this.sentAfterMs = sentAfterMs;
    for (const [task, lastNumber] of lastNumbers) {
      const counts = { stored: 0, storedBytes: 0, droppedOnDevices: 0, droppedByServer: 0 };
      this.tallies.set(task, { task, lastNumber, ...counts });
    }
  }

  /** What it says of a task that the device does not run leaves no trace on that task. */
  take({ deviceId, receivedAtMs, entries, dropped }: Batch): void {
    for (const entry of entries) {
      const source = this.sources.get(sourceKey(entry.task, deviceId));
      const tally = this.tallies.get(entry.task);
      if (source && tally) this.takeEntry(entry, source, tally, receivedAtMs);
    }
    for (const { task, count } of dropped ?? []) {
      const tally = this.tallies.get(task);
      if (tally && this.sources.has(sourceKey(task, deviceId))) tally.droppedOnDevices += count;
    }
  }

  private takeEntry(entry: DataEntry, source: Source, tally: Tally, receivedAtMs: number): void {
    const payload = Buffer.from(entry.payload, 'base64');
    const costBytes = payload.length + ENTRY_OVERHEAD_BYTES;
    const earliestMs = this.sentAfterMs - Math.min(entry.ageMs, MAX_CREDITED_AGE_MS);
    const madeAfterMs = Math.min(Math.max(earliestMs, source.placedAtMs), receivedAtMs);
    const spentUntilMs = spend(source, costBytes, madeAfterMs, receivedAtMs);
    if (spentUntilMs === undefined) {
      tally.droppedByServer += 1;
      return;
    }

    source.spentUntilMs = spentUntilMs;
    this.charged.add(source);
    tally.lastNumber += 1;
    tally.stored += 1;
    tally.storedBytes += costBytes;
    this.messages.push({
      task: entry.task,
      number: tally.lastNumber,
      device: source.device,
      kind: entry.kind,
      topic: entry.topic ?? null,
      atMs: Math.max(receivedAtMs - entry.ageMs, source.placedAtMs),
      payload: entry.payload,
      fields: numbersIn(payload),
    });
  }
}
