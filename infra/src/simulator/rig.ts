import type { Desired } from '@sublet/schemas/mqtt/desired';
import type { Report } from '@sublet/schemas/mqtt/report';
import { BadLink, type LinkFault } from './bad-link.ts';
import type { DeviceConnection } from './connection.ts';
import { type DeviceProfile, SimulatedDevice } from './device.ts';
import { endsAPlacement } from './orders.ts';
import type { Restart } from './restarts.ts';
import { Attester } from './signing/attester.ts';
import { ReceiptSchedule, withReceipts } from './signing/receipts.ts';
import { type Firmware, UpdateDriver } from './updates/driver.ts';

export type Fault = LinkFault | Restart | 'crash';

export interface RigPlan {
  seed: string;
  profile: DeviceProfile;
  /** The chance of each kind of link fault, for each report. */
  linkFaultRate: number;
  /** Without it, the device sends no inventory, takes no updates and answers no challenge. */
  firmware?: Firmware;
}

/** A simulated device, wired through its link to a real broker. */
export class Rig {
  readonly device: SimulatedDevice;
  readonly connection: DeviceConnection;
  readonly updates: UpdateDriver | undefined;
  readonly faults = new Map<Fault, number>();
  reportCount = 0;
  readonly #link: BadLink;
  readonly #receipts: ReceiptSchedule;
  readonly #attester: Attester;
  #dueAtMs = 0;

  constructor(plan: RigPlan, connection: DeviceConnection, startMs: number) {
    this.device = new SimulatedDevice(plan.profile, plan.seed, startMs);
    this.connection = connection;
    this.#link = new BadLink(`${plan.seed}:link`, plan.linkFaultRate);
    this.#receipts = new ReceiptSchedule(plan.profile.clockUnset ? undefined : startMs);
    this.#attester = new Attester(connection.identity);
    this.updates =
      plan.firmware && new UpdateDriver(plan.firmware, `${plan.seed}:boot`, connection);
  }

  /** Call it often: it reports when that is due or a change arrives, and repeats the unanswered. */
  async tick(nowMs: number): Promise<void> {
    const bootMessage = this.updates?.restartIfDue(nowMs);
    if (bootMessage) {
      this.connection.drop();
      await this.#send(this.#signIfDue(this.device.restart(bootMessage)));
    }

    const isDue = nowMs >= this.#dueAtMs || this.updates?.owesReport(nowMs, this.device.sleeps);
    if (isDue || (await this.#hasHeardNews(nowMs))) await this.wake(nowMs);
    if (this.#isAwake(nowMs)) this.updates?.fetchIfDue(nowMs);
    await this.connection.repeatUnanswered();
  }

  /** Hears the latest desired state, applies it and reports, whether or not that is due. */
  async wake(nowMs: number): Promise<void> {
    if (this.device.sleeps) this.updates?.wake(nowMs);
    await this.reportAt(nowMs, await this.connection.listen());
    this.#dueAtMs = nowMs + this.device.reportEveryMs;
  }

  async reportAt(timeMs: number, heard?: Desired): Promise<void> {
    const ordersBefore = this.device.orders;
    const { restart, reports } = this.device.runUntil(timeMs, heard);
    if (restart) {
      this.#count(restart);
      this.connection.drop();
      this.updates?.reset(restart);
    }
    if (heard) this.updates?.updater.consider(heard.update);

    const hasPlacementEnded = endsAPlacement(ordersBefore, this.device.orders);
    for (const report of reports) {
      const signed = this.#signIfDue(report, hasPlacementEnded);
      await this.#send(await this.#withFirmwareFacts(signed, timeMs, heard));
    }
  }

  /** Sends the device's last totals. False if the signal aborts before all is answered. */
  async finish(signal: AbortSignal): Promise<boolean> {
    this.reportCount++;
    await this.connection.send([this.#signIfDue(this.device.finalReport())]);
    return this.connection.settle(signal);
  }

  #signIfDue(report: Report, hasPlacementEnded = false): Report {
    const isDue = this.#receipts.isDue(report, hasPlacementEnded);
    return isDue ? withReceipts(report, this.connection.identity) : report;
  }

  async #withFirmwareFacts(report: Report, timeMs: number, heard?: Desired): Promise<Report> {
    if (!this.updates) return report;
    const challenge = heard?.version === report.desiredVersion ? heard?.attest : undefined;
    const answered = this.#attester.stamp(report, challenge, this.updates.updater.running);
    return this.updates.stamp(answered, timeMs);
  }

  async #send(report: Report): Promise<void> {
    this.reportCount++;
    for (const { kind } of report.events ?? []) if (kind === 'crash') this.#count(kind);
    if (report.ack) this.connection.expectAck(report);

    const { fault, arriving } = this.#link.carry(report);
    await this.connection.publish(arriving);
    if (fault) this.#count(fault);
    if (fault === 'disconnected') this.connection.drop();
  }

  #isAwake(nowMs: number): boolean {
    return !this.device.sleeps || this.updates?.keepsAwake(nowMs) === true;
  }

  async #hasHeardNews(nowMs: number): Promise<boolean> {
    if (!this.#isAwake(nowMs)) return false;
    await this.connection.connect();
    const { desired } = this.connection;
    return desired !== undefined && this.device.isNews(desired);
  }

  #count(fault: Fault): void {
    this.faults.set(fault, (this.faults.get(fault) ?? 0) + 1);
  }
}
