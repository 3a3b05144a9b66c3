import { BadLink, type LinkFault } from './bad-link.ts';
import type { DeviceConnection } from './connection.ts';
import { type DeviceProfile, type Restart, SimulatedDevice } from './device.ts';

export type Fault = LinkFault | Restart | 'crash';

export interface RigPlan {
  seed: string;
  profile: DeviceProfile;
  /** The chance of each kind of link fault, for each report. */
  linkFaultRate: number;
}

/** A simulated device, wired through its link to a real broker. */
export class Rig {
  readonly device: SimulatedDevice;
  readonly connection: DeviceConnection;
  readonly faults = new Map<Fault, number>();
  reportCount = 0;
  readonly #link: BadLink;
  readonly #reportEveryMs: number;
  #dueAtMs = 0;

  constructor(plan: RigPlan, connection: DeviceConnection, startMs: number) {
    this.device = new SimulatedDevice(plan.profile, plan.seed, startMs);
    this.connection = connection;
    this.#link = new BadLink(`${plan.seed}:link`, plan.linkFaultRate);
    this.#reportEveryMs = plan.profile.reportEveryMs;
  }

  /** Call it often: it reports when a report is due, and repeats what is unanswered. */
  async tick(nowMs: number): Promise<void> {
    if (nowMs >= this.#dueAtMs) {
      this.#dueAtMs = nowMs + this.#reportEveryMs;
      await this.reportAt(nowMs);
    }
    await this.connection.repeatUnanswered();
  }

  async reportAt(timeMs: number): Promise<void> {
    const { restart, reports } = this.device.runUntil(timeMs);
    if (restart) {
      this.#count(restart);
      this.connection.drop();
    }

    for (const report of reports) {
      this.reportCount++;
      for (const { kind } of report.events ?? []) if (kind === 'crash') this.#count(kind);
      if (report.ack) this.connection.expectAck(report);

      const { fault, arriving } = this.#link.carry(report);
      await this.connection.publish(arriving);
      if (fault) this.#count(fault);
      if (fault === 'disconnected') this.connection.drop();
    }
  }

  /** Sends the device's last totals. False if the signal aborts before all is answered. */
  async finish(signal: AbortSignal): Promise<boolean> {
    this.reportCount++;
    await this.connection.send([this.device.finalReport()]);
    return this.connection.settle(signal);
  }

  #count(fault: Fault): void {
    this.faults.set(fault, (this.faults.get(fault) ?? 0) + 1);
  }
}
