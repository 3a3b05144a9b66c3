import { isDeepStrictEqual } from 'node:util';
import { MINUTE_MS, SECOND_MS } from '@sublet/schemas/durations';
import type { Ack, Report } from '@sublet/schemas/mqtt/report';
import type { DeviceConnection } from '../connection.ts';
import type { Restart } from '../restarts.ts';
import type { Flash } from './flash.ts';
import { type FirmwarePlan, Updater } from './updater.ts';

const FIRST_REPEAT_MS = 3 * SECOND_MS;
const LONGEST_REPEAT_MS = MINUTE_MS;
/** A sleeper that gets nothing for this long goes on at its next report. */
const CHUNK_PATIENCE_MS = 15 * SECOND_MS;
const RESTART_PATIENCE_MS = 5 * SECOND_MS;
const TRIAL_MS = 10 * MINUTE_MS;

export interface Firmware extends FirmwarePlan {
  /** Awaited before the server hears of a change. */
  save?: (flash: Flash) => Promise<void>;
}

/** Gives an `Updater` its clock and network: it fetches, and puts the inventory in reports. */
export class UpdateDriver {
  readonly updater: Updater;
  /** Of every chunk that arrived, wanted or not. */
  heardBytes = 0;
  readonly #connection: DeviceConnection;
  readonly #save: Firmware['save'];
  #saved: Flash;
  #told: (Ack & { changeCount: number; atMs: number; isAnswered: boolean }) | undefined;
  #repeat = { atMs: 0, waitMs: FIRST_REPEAT_MS };
  #patientUntilMs = 0;
  #toldAwake = false;

  constructor(firmware: Firmware, seed: string, connection: DeviceConnection) {
    this.updater = new Updater(firmware, seed);
    this.#connection = connection;
    this.#save = firmware.save;
    this.#saved = this.updater.flash;
    connection.on('ack', (ack) => this.#onAck(ack));
    connection.on('chunk', (message) => this.#onChunk(message));
  }

  /** A sleeper stays up while chunks come, and never sleeps on an image that it has not confirmed. */
  keepsAwake(nowMs: number): boolean {
    const { awaitsRestart, isOnTrial, nextRequest } = this.updater;
    return (
      awaitsRestart || isOnTrial || (nextRequest !== undefined && nowMs < this.#patientUntilMs)
    );
  }

  owesReport(nowMs: number, sleeps: boolean): boolean {
    const mustSayGoodnight = sleeps && this.#toldAwake && !this.keepsAwake(nowMs);
    return mustSayGoodnight || this.#told?.changeCount !== this.updater.changeCount;
  }

  /** A sleeper that wakes asks again at once, however long it has gone unanswered. */
  wake(nowMs: number): void {
    if (this.#toldAwake) return;
    this.#patientUntilMs = nowMs + CHUNK_PATIENCE_MS;
    this.#repeat = { atMs: 0, waitMs: FIRST_REPEAT_MS };
  }

  reset(cause: Restart): void {
    this.updater.reset(cause);
    // An answer to the last boot proves nothing about this one.
    this.#told = undefined;
    this.#repeat = { atMs: 0, waitMs: FIRST_REPEAT_MS };
  }

  /** Resets if it is time to start a new image or to give one up, and gives the boot's message. */
  restartIfDue(nowMs: number): string | undefined {
    const { updater } = this;
    if (this.#told?.changeCount !== updater.changeCount) return undefined;
    const waitedMs = nowMs - this.#told.atMs;

    if (updater.isOnTrial && waitedMs >= TRIAL_MS) updater.fail('no_server');
    else if (!updater.awaitsRestart) return undefined;
    else if (!this.#told.isAnswered && waitedMs < RESTART_PATIENCE_MS) return undefined;

    this.reset('reboot');
    return updater.isOnTrial ? 'Started a new image.' : 'Fell back to the previous image.';
  }

  /** Every report carries a changed inventory, until one of them is answered. */
  async stamp(report: Report, nowMs: number): Promise<Report> {
    if (report.final) return report;
    const { changeCount, flash, inventory } = this.updater;
    const { epoch, seq } = report;
    if (this.#told?.changeCount !== changeCount || this.#told.epoch !== epoch) {
      this.#told = { epoch, seq, changeCount, atMs: nowMs, isAnswered: false };
    }
    const stamped = this.#told.isAnswered ? report : { ...report, inventory, ack: true };
    this.#toldAwake = this.keepsAwake(nowMs);
    const sleeping = this.#toldAwake ? undefined : report.sleeping;

    if (!isDeepStrictEqual(flash, this.#saved)) await this.#save?.(flash);
    this.#saved = flash;
    return { ...stamped, sleeping };
  }

  fetchIfDue(nowMs: number): void {
    const request = this.updater.nextRequest;
    const { atMs, waitMs } = this.#repeat;
    if (!request || nowMs < atMs || !this.#connection.fetch(request)) return;
    this.#repeat = { atMs: nowMs + waitMs, waitMs: Math.min(2 * waitMs, LONGEST_REPEAT_MS) };
  }

  #onChunk(message: Buffer): void {
    this.heardBytes += message.length;
    if (!this.updater.hearChunk(message)) return;
    const nowMs = Date.now();
    this.#patientUntilMs = nowMs + CHUNK_PATIENCE_MS;
    this.#repeat = { atMs: 0, waitMs: FIRST_REPEAT_MS };
    this.fetchIfDue(nowMs);
  }

  #onAck({ epoch, seq }: Ack): void {
    if (this.#told?.epoch !== epoch) return;
    if (seq >= this.#told.seq) this.#told.isAnswered = true;
    this.updater.prove();
  }
}
