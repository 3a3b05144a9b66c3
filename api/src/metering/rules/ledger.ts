import { DAY_MS } from '@sublet/schemas/durations';
import type { RefusalCause } from '@sublet/schemas/http/device-state';
import type { Inventory } from '@sublet/schemas/mqtt/diagnosis';
import type { Report } from '@sublet/schemas/mqtt/report';
import type { Status } from '@sublet/schemas/mqtt/status';
import { type Activity, type Count, countReport } from './counting.ts';
import { type CountedUsage, type DeviceFacts, type Epoch, findMark } from './epoch.ts';
import { MAX_MARKS_PER_EPOCH, MAX_NEW_EPOCHS_PER_DAY, MAX_OPEN_HOLDS } from './limits.ts';
import {
  describesNow,
  type LiveState,
  liveStateAfter,
  liveStateAfterRepeat,
  NO_LIVE_STATE,
} from './live-state.ts';
import { afterStatus } from './presence.ts';
import { type Decision, settle } from './review.ts';
import { admitSigned, type Signed, type SignedToday } from './signed.ts';
import { epochEvents, eventsIn, linkEvents, liveEvents, type TimelineEvent } from './timeline.ts';

/** Stored as JSON in `device_states.state`. */
export interface DeviceState {
  live: LiveState;
  openHolds: number;
  /** How many epochs were first seen on one UTC day, counted from 1970. */
  newEpochs: { day: number; count: number };
  /** Absent until the device has signed something. */
  signed?: SignedToday;
}

export interface Refusal {
  cause: RefusalCause;
  detail: string;
}

export interface UnbilledTicks {
  task: string;
  reason: 'written_off' | 'discarded';
  ticks: number;
}

function holdsIn(epoch: Epoch | undefined): number {
  return epoch?.marks.reduce((count, mark) => (mark.hold ? count + 1 : count), 0) ?? 0;
}

/**
 * One device's accounts while a transaction has them open. It takes messages and decisions, and
 * gathers what must be written. It does no I/O, and is handed the time.
 */
export class Ledger {
  readonly state: DeviceState;
  readonly usage: CountedUsage[] = [];
  readonly activity: Activity[] = [];
  readonly changedEpochs = new Map<string, Epoch>();
  /** The changed epochs that have, or had, a hold. */
  readonly epochsWithHolds = new Set<string>();
  readonly events: TimelineEvent[] = [];
  readonly unbilled: UnbilledTicks[] = [];
  readonly signed: Signed[] = [];
  /** The newest that a report of the device's present state carried, if any did. */
  inventory: (Inventory & { receivedAtMs: number }) | undefined;

  private readonly device: DeviceFacts;
  private readonly storedEpochs: ReadonlyMap<string, Epoch>;

  /** `storedEpochs` must hold each stored epoch that a call will name. */
  constructor(device: DeviceFacts, state: DeviceState | null, storedEpochs: Map<string, Epoch>) {
    this.device = device;
    this.state = state ?? { live: NO_LIVE_STATE, openHolds: 0, newEpochs: { day: 0, count: 0 } };
    this.storedEpochs = storedEpochs;
  }

  takeStatus(status: Status, receivedAtMs: number, isOrdered = true): void {
    const { live } = this.state;
    const link = afterStatus(live.link, status, receivedAtMs, isOrdered);
    this.events.push(...linkEvents(live.link, link, receivedAtMs));
    this.state.live = { ...live, link };
  }

  /** A refused report changes nothing. */
  takeReport(report: Report, receivedAtMs: number): Refusal | undefined {
    const previous = this.epoch(report.epoch);
    if (previous && report.seq <= previous.seq) {
      this.events.push(...eventsIn(report, previous));
      this.state.live = liveStateAfterRepeat(this.state.live, report, receivedAtMs);
      return undefined;
    }

    const count = countReport(report, previous, {
      device: this.device,
      receivedAtMs,
      confirmedVersion: this.state.live.latest?.desiredVersion ?? 0,
    });
    const newEpochs = previous ? this.state.newEpochs : this.withAnotherEpoch(receivedAtMs);
    const refusal = this.limitPassedBy(previous, count.epoch, newEpochs.count);
    if (refusal) return refusal;

    this.state.newEpochs = newEpochs;
    this.putEpoch(report.epoch, count.epoch);
    this.book(count);
    this.events.push(...epochEvents(report.epoch, previous, count.epoch));
    this.events.push(...eventsIn(report, count.epoch));

    const { live } = this.state;
    if (describesNow(report, count.epoch, live)) {
      this.state.live = liveStateAfter(live, report, count, receivedAtMs);
      this.events.push(...liveEvents(live, this.state.live, count.epoch.instantMs));
      if (report.inventory) this.inventory = { ...report.inventory, receivedAtMs };
    }
    return undefined;
  }

  /** For a report that was not refused, however old. A refusal here leaves its usage counted. */
  takeSigned(report: Report, receivedAtMs: number): Refusal | undefined {
    if (!report.receipts && !report.attestation) return undefined;
    const { today, admitted, refusal } = admitSigned(report, this.state.signed, receivedAtMs);
    this.state.signed = today;
    this.signed.push(...admitted);
    return refusal;
  }

  /** Gives the ticks that were held, or `undefined` if there is no such hold. */
  review(held: { epoch: string; task: string; tier: string }, decision: Decision) {
    const epoch = this.epoch(held.epoch);
    const mark = epoch && findMark(epoch.marks, held.task, held.tier);
    if (!epoch || !mark?.hold) return undefined;

    const origin = { epoch: held.epoch, seq: epoch.seq };
    const { mark: settled, ticks, usage } = settle(origin, mark, mark.hold, decision, this.device);
    const marks = epoch.marks.map((other) => (other === mark ? settled : other));
    this.putEpoch(held.epoch, { ...epoch, marks });
    if (usage) this.usage.push(usage);
    const unbilledTicks = ticks - (usage?.ticks ?? 0);
    const reason = decision === 'accept' ? 'written_off' : 'discarded';
    if (unbilledTicks > 0) this.unbilled.push({ task: mark.task, reason, ticks: unbilledTicks });
    return ticks;
  }

  private epoch(id: string): Epoch | undefined {
    return this.changedEpochs.get(id) ?? this.storedEpochs.get(id);
  }

  private putEpoch(id: string, epoch: Epoch): void {
    const holdsBefore = holdsIn(this.epoch(id));
    const holdsAfter = holdsIn(epoch);
    if (holdsBefore + holdsAfter > 0) this.epochsWithHolds.add(id);
    this.state.openHolds += holdsAfter - holdsBefore;
    this.changedEpochs.set(id, epoch);
  }

  private book({ usage, activity, writtenOff }: Count): void {
    this.usage.push(...usage);
    this.activity.push(activity);
    for (const lost of writtenOff) this.unbilled.push({ ...lost, reason: 'written_off' });
  }

  private withAnotherEpoch(receivedAtMs: number): DeviceState['newEpochs'] {
    const day = Math.floor(receivedAtMs / DAY_MS);
    const { newEpochs } = this.state;
    return { day, count: newEpochs.day === day ? newEpochs.count + 1 : 1 };
  }

  private limitPassedBy(
    previous: Epoch | undefined,
    next: Epoch,
    epochsToday: number,
  ): Refusal | undefined {
    if (epochsToday > MAX_NEW_EPOCHS_PER_DAY) {
      const detail = `The device began over ${MAX_NEW_EPOCHS_PER_DAY} epochs in one day.`;
      return { cause: 'too_many_epochs', detail };
    }
    if (next.marks.length > MAX_MARKS_PER_EPOCH) {
      const detail = `The epoch would have over ${MAX_MARKS_PER_EPOCH} pairs of task and tier.`;
      return { cause: 'too_many_entries', detail };
    }
    if (this.state.openHolds + holdsIn(next) - holdsIn(previous) > MAX_OPEN_HOLDS) {
      const detail = `The device would have over ${MAX_OPEN_HOLDS} holds. Review them.`;
      return { cause: 'too_many_holds', detail };
    }
    return undefined;
  }
}
