import { HOUR_MS, MINUTE_MS } from '@sublet/schemas/durations';
import {
  type DeviceEvent,
  MAX_EVENTS,
  MAX_TASK_ENTRIES,
  type Report,
} from '@sublet/schemas/mqtt/report';
import type { SimulatedTask } from './workload.ts';

const FIRST_BAN_MS = MINUTE_MS;
const LONGEST_BAN_MS = HOUR_MS;

interface Usage {
  ticks: number;
  turnMs: number;
  /** The part of its turns that were cut short. */
  preemptedShare: number;
}

interface Entry {
  task: string;
  tier: string;
  ticks: number;
  turns: number;
  preemptedTicks: number;
  preemptedTurns: number;
}

const entryKey = ({ task, tier }: SimulatedTask) => `${task}/${tier}`;

/** All that a device counts and remembers between two restarts. */
export class Epoch {
  readonly #id: string;
  readonly #startedMs: number;
  readonly #entries = new Map<string, Entry>();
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

  countTicks(running: SimulatedTask, { ticks, turnMs, preemptedShare }: Usage): void {
    const { task, tier } = running;
    const entry = this.#entries.get(entryKey(running)) ?? {
      task,
      tier,
      ticks: 0,
      turns: 0,
      preemptedTurns: 0,
      preemptedTicks: 0,
    };
    entry.ticks += ticks;
    entry.turns += ticks / turnMs;
    entry.preemptedTicks += Math.floor(ticks * preemptedShare);
    entry.preemptedTurns += (ticks / turnMs) * preemptedShare;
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

  inheritBans(earlier: Epoch): void {
    for (const [task, ban] of earlier.#bans) this.#bans.set(task, ban);
  }

  clearBan(task: string): void {
    this.#bans.delete(task);
  }

  bannedUntilMs(task: string): number {
    return this.#bans.get(task)?.untilMs ?? 0;
  }

  /** One for each banned task. The server's ban comes before the device's own. */
  bansAt(nowMs: number, tasks: SimulatedTask[]): Report['banned'] {
    return tasks.flatMap(({ task, ban: given }) => {
      const own = { cause: 'crash', untilMs: this.bannedUntilMs(task) };
      const ban = [given, own].find((one) => one && one.untilMs > nowMs);
      if (!ban) return [];
      const remainingMs = ban.untilMs === Infinity ? undefined : ban.untilMs - nowMs;
      return { task, cause: ban.cause, remainingMs };
    });
  }

  /** Takes the next `seq`, and the events that no earlier snapshot carried. */
  snapshot(atMs: number): Report {
    const events = this.#unsentEvents.splice(0, MAX_EVENTS);
    const tasks = [...this.#entries.values()].map(({ turns, preemptedTurns, ...entry }) => ({
      ...entry,
      slices: Math.ceil(turns),
      preemptions: Math.ceil(preemptedTurns),
    }));

    return {
      epoch: this.#id,
      seq: ++this.#seq,
      elapsedMs: atMs - this.#startedMs,
      wakeCycles: this.#wakeCycles,
      sleepMs: this.#sleepMs,
      tasks,
      ...(events.length > 0 && { events, ack: true }),
    };
  }
}
