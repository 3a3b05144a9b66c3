import { MAX_TASK_ENTRIES, type Report } from '@sublet/schemas/mqtt/report';
import { Epoch } from './epoch.ts';
import { type Random, seededRandom } from './random.ts';
import { chanceWithin, MINUTE_MS, SECOND_MS } from './time.ts';
import { shareWanted, type SimulatedTask } from './workload.ts';

export interface DeviceProfile {
  reportEveryMs: number;
  /** Below 1 the device is a sleeper, which wakes once in each `reportEveryMs`. */
  awakeShare: number;
  /** How busy its tasks are, as a multiple of their workloads. */
  busyness: number;
  rebootsPerDay: number;
  powerLossesPerDay: number;
  /** Time sync never succeeds, so its clock counts from 1970. */
  clockUnset?: boolean;
}

export type Restart = 'reboot' | 'power_loss';

/** What a device has to send after running for a while. */
export interface Step {
  restart?: Restart | undefined;
  reports: Report[];
}

/** The scheduler and the radio take the rest. */
const LEASABLE_SHARE = 0.95;
const ACK_EVERY_REPORTS = 20;

const restarts = {
  reboot: { downMs: 2 * SECOND_MS, message: 'Started after a software reset.' },
  power_loss: { downMs: 20 * MINUTE_MS, message: 'Started after losing power.' },
};

/** A device with no clock or network of its own: the same seed and calls give the same reports. */
export class SimulatedDevice {
  /** Every tick that ran, by task, counted apart from the reports. */
  readonly trueTicks = new Map<string, number>();
  readonly #profile: DeviceProfile;
  readonly #random: Random;
  #epoch: Epoch;
  #nowMs: number;
  #tasks: SimulatedTask[] = [];
  #desiredVersion: number | undefined;

  constructor(profile: DeviceProfile, seed: string, startMs: number) {
    this.#profile = profile;
    this.#random = seededRandom(seed);
    this.#nowMs = startMs;
    this.#epoch = new Epoch(this.#random.hex(8), startMs);
  }

  /** Applies from the end of the last step. */
  setTasks(tasks: SimulatedTask[], desiredVersion?: number): void {
    if (tasks.length > MAX_TASK_ENTRIES) {
      throw new RangeError(`A device runs at most ${MAX_TASK_ENTRIES} tasks.`);
    }
    this.#tasks = tasks;
    this.#desiredVersion = desiredVersion;
  }

  runUntil(timeMs: number): Step {
    // The host's clock can be set back; a device's counters cannot.
    const untilMs = Math.max(timeMs, this.#nowMs);
    const reports: Report[] = [];
    if (!this.#epoch.hasRoomFor(this.#tasks)) reports.push(this.#startNewEpoch(this.#nowMs));

    const restart = this.#drawRestart(untilMs - this.#nowMs);
    if (restart) {
      const { downMs, message } = restarts[restart];
      this.#run(Math.floor(this.#random.between(this.#nowMs, untilMs)));
      reports.push(this.#startNewEpoch(Math.min(this.#nowMs + downMs, untilMs)));
      this.#epoch.note(this.#nowMs, { kind: restart, message });
    }

    this.#run(untilMs);
    reports.push(this.#liveReport());
    return { restart, reports };
  }

  /** The report that completes the device's totals, for when it is switched off. */
  finalReport(): Report {
    return { ...this.#snapshot(), final: true, ack: true };
  }

  #drawRestart(spanMs: number): Restart | undefined {
    const happens = (perDay: number) => this.#random.chance(chanceWithin(spanMs, perDay));
    if (happens(this.#profile.powerLossesPerDay)) return 'power_loss';
    return happens(this.#profile.rebootsPerDay) ? 'reboot' : undefined;
  }

  /** Gives the last report of the epoch that ends. */
  #startNewEpoch(startMs: number): Report {
    const last = this.finalReport();
    this.#nowMs = startMs;
    this.#epoch = new Epoch(this.#random.hex(8), startMs);
    return last;
  }

  #run(untilMs: number): void {
    const { awakeShare, busyness, reportEveryMs } = this.#profile;
    const fromMs = this.#nowMs;
    const spanMs = untilMs - fromMs;
    if (spanMs === 0) return;

    const awakeMs = Math.ceil(spanMs * awakeShare);
    if (awakeShare < 1) {
      this.#epoch.countSleep(spanMs - awakeMs, Math.round(spanMs / reportEveryMs));
    }

    const demands = this.#tasks.map((running) => {
      const bannedUntilMs = this.#epoch.bannedUntilMs(running.task);
      const freeFromMs = Math.max(fromMs, bannedUntilMs, running.sinceMs ?? 0);
      const freeMs = Math.max(0, untilMs - freeFromMs);
      const wanted = shareWanted(running.workload, fromMs + spanMs / 2) * busyness;
      const share = Math.min(1, wanted * this.#random.between(0.85, 1.15)) * (freeMs / spanMs);
      return { running, freeMs, share };
    });
    const load = demands.reduce((sum, { share }) => sum + share, 0) / LEASABLE_SHARE;

    for (const { running, freeMs, share } of demands) {
      const { task, workload } = running;
      const ticks = Math.floor((awakeMs * share) / Math.max(1, load));
      this.#epoch.countTicks(running, ticks, Math.min(1, load));
      this.trueTicks.set(task, (this.trueTicks.get(task) ?? 0) + ticks);
      if (this.#random.chance(chanceWithin(freeMs, workload.crashesPerDay))) {
        this.#epoch.crash(task, untilMs);
      }
    }
    this.#nowMs = untilMs;
  }

  #snapshot(): Report {
    const snapshot = this.#epoch.snapshot(this.#nowMs);
    const time = this.#profile.clockUnset ? snapshot.elapsedMs : this.#nowMs;
    return { ...snapshot, time, desiredVersion: this.#desiredVersion };
  }

  #liveReport(): Report {
    const report: Report = { ...this.#snapshot(), nextReportMs: this.#profile.reportEveryMs };
    // A sleeper waits for its answer before it switches the radio off.
    if (this.#profile.awakeShare < 1) return { ...report, sleeping: true, ack: true };
    return report.seq % ACK_EVERY_REPORTS === 0 ? { ...report, ack: true } : report;
  }
}
