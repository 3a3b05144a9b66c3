import {
  type DeviceEvent,
  MAX_EVENTS,
  MAX_TASK_ENTRIES,
  type Report,
} from '@sublet/schemas/mqtt/report';
import { HOUR_MS, MINUTE_MS } from './time.ts';
import type { SimulatedTask } from './workload.ts';

const SLICE_MS = 20;
/** A turn is often cut short once other tasks want the CPU too. */
const PREEMPTED_WHEN_FULL = 0.2;
const FIRST_BAN_MS = MINUTE_MS;
const LONGEST_BAN_MS = HOUR_MS;

const entryKey = ({ task, tier }: SimulatedTask) => `${task}/${tier}`;

/** All that a device counts and remembers between two restarts. */
export class Epoch {
  readonly #id: string;
  readonly #startedMs: number;
  readonly #entries = new Map<
    string,
    { task: string; tier: string; ticks: number; preemptedTicks: number }
  >();
  readonly #bans = new Map<string, { lengthMs: number; untilMs: number }>();
  readonly #unsentEvents: DeviceEvent[] = [];
  #eventCount = 0;
  #seq = 0;
  #sleepMs = 0;
  #wakeCycles = 0;

  constructor(id: string, startedMs: number) {
    this.#id = id;
    this.#startedMs = startedMs;
  }

  hasRoomFor(tasks: SimulatedTask[]): boolean {
    return new Set([...this.#entries.keys(), ...tasks.map(entryKey)]).size <= MAX_TASK_ENTRIES;
  }

  /** `load` is how full the CPU was, from 0 to 1. */
  countTicks(running: SimulatedTask, ticks: number, load: number): void {
    const { task, tier } = running;
    const entry = this.#entries.get(entryKey(running)) ?? {
      task,
      tier,
      ticks: 0,
      preemptedTicks: 0,
    };
    entry.ticks += ticks;
    if (tier === 'spot') entry.preemptedTicks += Math.floor(ticks * load * PREEMPTED_WHEN_FULL);
    this.#entries.set(entryKey(running), entry);
  }

  countSleep(sleepMs: number, wakeCycles: number): void {
    this.#sleepMs += sleepMs;
    this.#wakeCycles += wakeCycles;
  }

  note(atMs: number, event: Pick<DeviceEvent, 'kind' | 'task' | 'message'>): void {
    const elapsedMs = atMs - this.#startedMs;
    this.#unsentEvents.push({ id: ++this.#eventCount, elapsedMs, ...event });
  }

  /** Bans the task for twice as long as after its last crash. */
  crash(task: string, atMs: number): void {
    const last = this.#bans.get(task);
    const lengthMs = last ? Math.min(2 * last.lengthMs, LONGEST_BAN_MS) : FIRST_BAN_MS;
    this.#bans.set(task, { lengthMs, untilMs: atMs + lengthMs });
    const message = `Out-of-bounds memory access. Banned for ${lengthMs / MINUTE_MS} min.`;
    this.note(atMs, { kind: 'crash', task, message });
  }

  bannedUntilMs(task: string): number {
    return this.#bans.get(task)?.untilMs ?? 0;
  }

  /** Takes the next `seq`, and the events that no earlier snapshot carried. */
  snapshot(atMs: number): Report {
    const events = this.#unsentEvents.splice(0, MAX_EVENTS);
    const banned = [...this.#bans]
      .map(([task, { untilMs }]) => ({ task, cause: 'crash', remainingMs: untilMs - atMs }))
      .filter(({ remainingMs }) => remainingMs > 0);
    const tasks = [...this.#entries.values()].map((entry) => ({
      ...entry,
      slices: Math.ceil(entry.ticks / SLICE_MS),
      preemptions: Math.ceil(entry.preemptedTicks / SLICE_MS),
    }));

    return {
      epoch: this.#id,
      seq: ++this.#seq,
      elapsedMs: atMs - this.#startedMs,
      wakeCycles: this.#wakeCycles,
      sleepMs: this.#sleepMs,
      tasks,
      banned,
      ...(events.length > 0 && { events, ack: true }),
    };
  }
}
