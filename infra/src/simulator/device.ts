import type { Desired } from '@sublet/schemas/mqtt/desired';
import { MAX_TASK_ENTRIES, type Report } from '@sublet/schemas/mqtt/report';
import { Epoch } from './epoch.ts';
import {
  type Orders,
  ordersOf,
  type Pace,
  paceOf,
  plainOrders,
  sliceMsOf,
  type Temperament,
  tierOf,
} from './orders.ts';
import { type Random, seededRandom } from './random.ts';
import { drawRestart, type Restart, type RestartRates, RESTARTS } from './restarts.ts';
import { LEASABLE_SHARE, shareCpu } from './scheduler.ts';
import { chanceWithin } from './time.ts';
import { shareWanted, type SimulatedTask } from './workload.ts';

/** Its pace holds until desired state gives it another. */
export interface DeviceProfile extends Pace, Temperament, RestartRates {
  /** It keeps this pace while its fleet's interval and sleep time are as it first heard them. */
  startsAtOwnPace?: boolean;
  /** How busy its tasks are, as a multiple of their workloads. */
  busyness: number;
}

/** What a device has to send after running for a while. */
export interface Step {
  restart?: Restart | undefined;
  reports: Report[];
}

/** A cooperative task yields after this long, unless its slice ends first. */
const YIELD_AFTER_MS = 20;
/** A spot task's turn is often cut short once other tasks want the CPU too. */
const PREEMPTED_WHEN_FULL = 0.2;
const ACK_EVERY_REPORTS = 20;

/** A device with no clock or network of its own: the same seed and calls give the same reports. */
export class SimulatedDevice {
  /** Every tick that ran, by task, counted apart from the reports. */
  readonly trueTicks = new Map<string, number>();
  readonly #profile: DeviceProfile;
  readonly #random: Random;
  #epoch: Epoch;
  #nowMs: number;
  #orders: Orders = plainOrders([]);
  #pace: Pace;
  #firstDesired: Desired | undefined;
  #desiredVersion: number | undefined;

  constructor(profile: DeviceProfile, seed: string, startMs: number) {
    this.#profile = profile;
    this.#pace = profile;
    this.#random = seededRandom(seed);
    this.#nowMs = startMs;
    this.#epoch = new Epoch(this.#random.hex(8), startMs);
  }

  get reportEveryMs(): number {
    return this.#pace.reportEveryMs;
  }

  get orders(): Orders {
    return this.#orders;
  }

  get sleeps(): boolean {
    return this.#pace.awakeShare < 1;
  }

  /** For acting out the past, which desired state does not cover. Applies from the last step. */
  setTasks(tasks: SimulatedTask[]): void {
    if (tasks.length > MAX_TASK_ENTRIES) {
      throw new RangeError(`A device runs at most ${MAX_TASK_ENTRIES} tasks.`);
    }
    this.#orders = plainOrders(tasks);
  }

  isNews({ version }: Desired): boolean {
    return this.#desiredVersion === undefined || version > this.#desiredVersion;
  }

  /** Applies from the end of the last step. False for a version that it has, or an older one. */
  obey(desired: Desired): boolean {
    if (!this.isNews(desired)) return false;

    for (const { task, banClearedIn = 0 } of desired.tasks) {
      if (banClearedIn > (this.#desiredVersion ?? 0)) this.#epoch.clearBan(task);
    }
    this.#orders = ordersOf(desired, this.#profile);
    this.#firstDesired ??= desired;
    this.#pace = this.#keepsOwnPace(desired) ? this.#profile : paceOf(desired, this.#orders);
    this.#desiredVersion = desired.version;
    return true;
  }

  /** Runs as it was until then, applies `heard` if that is news, and reports. */
  runUntil(timeMs: number, heard?: Desired): Step {
    // The host's clock can be set back; a device's counters cannot.
    const untilMs = Math.max(timeMs, this.#nowMs);
    const reports: Report[] = [];
    if (!this.#epoch.hasRoomFor(this.#orders.tasks)) reports.push(this.#startNewEpoch(this.#nowMs));

    const restart = drawRestart(this.#profile, untilMs - this.#nowMs, this.#random);
    if (restart) {
      const { downMs, message } = RESTARTS[restart];
      this.#run(Math.floor(this.#random.between(this.#nowMs, untilMs)));
      reports.push(this.#startNewEpoch(Math.min(this.#nowMs + downMs, untilMs)));
      this.#epoch.note(this.#nowMs, { kind: restart, message });
    }

    this.#run(untilMs);
    const hasChanged = heard !== undefined && this.obey(heard);
    const report = this.#liveReport();
    // Were the confirmation lost, the change would look pending until the next report.
    reports.push(hasChanged ? { ...report, ack: true } : report);
    return { restart, reports };
  }

  /** Restarts on purpose, where the last step ended. Gives the last report of the old epoch. */
  restart(message: string): Report {
    const ended = this.#epoch;
    const last = this.#startNewEpoch(this.#nowMs);
    this.#epoch.inheritBans(ended);
    this.#epoch.note(this.#nowMs, { kind: 'reboot', message });
    return last;
  }

  /** The report that completes the device's totals, for when it is switched off. */
  finalReport(): Report {
    return { ...this.#snapshot(), final: true, ack: true };
  }

  #keepsOwnPace({ sleepMs, reportIntervalMs }: Desired): boolean {
    const first = this.#firstDesired;
    const isAsAtFirst = first?.sleepMs === sleepMs && first.reportIntervalMs === reportIntervalMs;
    return isAsAtFirst && this.#profile.startsAtOwnPace === true;
  }

  /** Gives the last report of the epoch that ends. */
  #startNewEpoch(startMs: number): Report {
    const last = this.finalReport();
    this.#nowMs = startMs;
    this.#epoch = new Epoch(this.#random.hex(8), startMs);
    return last;
  }

  #run(untilMs: number): void {
    const { awakeShare, reportEveryMs, wakeEveryMs = reportEveryMs } = this.#pace;
    const orders = this.#orders;
    const spanMs = untilMs - this.#nowMs;
    if (spanMs === 0) return;

    const awakeMs = Math.ceil(spanMs * awakeShare);
    if (this.sleeps) this.#epoch.countSleep(spanMs - awakeMs, Math.round(spanMs / wakeEveryMs));

    const demands = orders.tasks.map((running) => this.#demandOf(running, spanMs));
    const shares = shareCpu(demands, orders.scheduler.policy);
    const load = shares.reduce((sum, share) => sum + share, 0) / LEASABLE_SHARE;
    const isCooperative = orders.scheduler.policy === 'cooperative';

    for (const [index, { running, tier, allowed }] of demands.entries()) {
      const { task, workload } = running;
      const ticks = Math.floor(awakeMs * (shares[index] ?? 0));
      this.#epoch.countTicks(running, {
        ticks,
        turnMs: Math.min(sliceMsOf(orders, running), isCooperative ? YIELD_AFTER_MS : Infinity),
        preemptedShare: isCooperative && tier.kind === 'spot' ? load * PREEMPTED_WHEN_FULL : 0,
      });
      this.trueTicks.set(task, (this.trueTicks.get(task) ?? 0) + ticks);
      if (this.#random.chance(chanceWithin(allowed * spanMs, workload.crashesPerDay))) {
        this.#epoch.crash(task, untilMs);
      }
    }
    this.#nowMs = untilMs;
  }

  #demandOf(running: SimulatedTask, spanMs: number) {
    const { task, workload, ban, sinceMs = 0 } = running;
    const fromMs = this.#nowMs;
    const bannedUntilMs = Math.max(ban?.untilMs ?? 0, this.#epoch.bannedUntilMs(task));
    const freeMs = Math.max(0, fromMs + spanMs - Math.max(fromMs, bannedUntilMs, sinceMs));
    const usual = shareWanted(workload, fromMs + spanMs / 2) * this.#profile.busyness;
    const wanted = usual * this.#random.between(0.85, 1.15);
    return { running, tier: tierOf(this.#orders, running), wanted, allowed: freeMs / spanMs };
  }

  #snapshot(): Report {
    const snapshot = this.#epoch.snapshot(this.#nowMs);
    const time = this.#profile.clockUnset ? snapshot.elapsedMs : this.#nowMs;
    const banned = this.#epoch.bansAt(this.#nowMs, this.#orders.tasks);
    return { ...snapshot, banned, time, desiredVersion: this.#desiredVersion };
  }

  #liveReport(): Report {
    const report: Report = { ...this.#snapshot(), nextReportMs: this.reportEveryMs };
    // A sleeper waits for its answer before it switches the radio off.
    if (this.sleeps) return { ...report, sleeping: true, ack: true };
    return report.seq % ACK_EVERY_REPORTS === 0 ? { ...report, ack: true } : report;
  }
}
