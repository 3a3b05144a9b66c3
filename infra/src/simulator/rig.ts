import type { Desired } from '@sublet/schemas/mqtt/desired';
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
  #dueAtMs = 0;

  constructor(plan: RigPlan, connection: DeviceConnection, startMs: number) {
    this.device = new SimulatedDevice(plan.profile, plan.seed, startMs);
    this.connection = connection;
    this.#link = new BadLink(`${plan.seed}:link`, plan.linkFaultRate);
  }

  /** Call it often: it reports when that is due or a change arrives, and repeats the unanswered. */
  async tick(nowMs: number): Promise<void> {
    if (nowMs >= this.#dueAtMs || (await this.#hasHeardNews())) await this.wake(nowMs);
    await this.connection.repeatUnanswered();
  }

  /** Hears the latest desired state, applies it and reports, whether or not that is due. */
  async wake(nowMs: number): Promise<void> {
    await this.reportAt(nowMs, await this.connection.listen());
    this.#dueAtMs = nowMs + this.device.reportEveryMs;
  }

  async reportAt(timeMs: number, heard?: Desired): Promise<void> {
    const { restart, reports } = this.device.runUntil(timeMs, heard);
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

  async #hasHeardNews(): Promise<boolean> {
    if (this.device.sleeps) return false;
    await this.connection.connect();
    const { desired } = this.connection;
    return desired !== undefined && this.device.isNews(desired);
  }

  #count(fault: Fault): void {
    this.faults.set(fault, (this.faults.get(fault) ?? 0) + 1);
  }
}
