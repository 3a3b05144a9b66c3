import type { Inventory } from '@sublet/schemas/mqtt/diagnosis';
import type { FetchRequest, UpdateOffer } from '@sublet/schemas/mqtt/update';
import { type Random, seededRandom } from '../random.ts';
import type { Restart } from '../restarts.ts';
import { Download } from './download.ts';
import { type Flash, refusalOf, type RunningImage } from './flash.ts';

const MAX_INTERRUPTIONS = 8;

/** Of the firmware's services it has only those that need no program. */
export const SIMULATED_SERVICES = ['receipts', 'attestation'];

export interface FirmwarePlan extends Flash {
  /** The public points that it trusts, whichever image it runs. */
  releaseKeys: Buffer[];
  /** The chance that a new image crashes at boot. */
  fallbackShare: number;
}

type Attempt =
  | { stage: 'downloading' | 'installing'; attempt: number; download: Download; resets: number }
  | { stage: 'failed'; attempt: number; reason: string };

/** The firmware's rules for updates, with no clock or network. */
export class Updater {
  /** Rises whenever the inventory has news. */
  changeCount = 0;
  readonly #plan: FirmwarePlan;
  readonly #random: Random;
  #confirmed: RunningImage;
  #onTrial: RunningImage | undefined;
  #latest: Attempt | undefined;
  #offer: UpdateOffer | undefined;

  constructor(plan: FirmwarePlan, seed: string) {
    this.#plan = plan;
    this.#random = seededRandom(seed);
    this.#confirmed = plan.image;
    this.#latest = plan.failure && { stage: 'failed', ...plan.failure };
  }

  get flash(): Flash {
    const latest = this.#latest;
    if (latest?.stage !== 'failed') return { image: this.#confirmed };
    return { image: this.#confirmed, failure: { attempt: latest.attempt, reason: latest.reason } };
  }

  get running(): RunningImage {
    return this.#onTrial ?? this.#confirmed;
  }

  get isOnTrial(): boolean {
    return this.#onTrial !== undefined;
  }

  get awaitsRestart(): boolean {
    return this.#latest?.stage === 'installing' && !this.isOnTrial;
  }

  get nextRequest(): FetchRequest | undefined {
    return this.#underWay?.download.nextRequest;
  }

  /**
   * It lists no tasks, since it holds no programs and runs a model of each, and no `connection`,
   * since it takes no such settings.
   */
  get inventory(): Inventory {
    const { chip, version, digest } = this.running;
    const takesUpdates = this.#plan.releaseKeys.length > 0;
    const firmware = { chip, version, digest, onTrial: this.isOnTrial, takesUpdates };
    return { firmware, update: this.#progress, tasks: [], services: SIMULATED_SERVICES };
  }

  /** Takes desired state's offer, or the lack of one. */
  consider(offer: UpdateOffer | undefined): void {
    this.#offer = offer;
    // The spare slot is the way back from a trial, or is about to be booted.
    if (this.#latest?.stage === 'installing') return;
    if (!offer || offer.digest === this.#confirmed.digest) return;
    if (offer.attempt > (this.#latest?.attempt ?? 0)) this.#begin(offer);
    this.#installIfWhole();
  }

  /** False if it was not the chunk that is wanted. */
  hearChunk(message: Buffer): boolean {
    const download = this.#underWay?.download;
    if (!download?.take(message)) return false;
    if (download.isAtCheckpoint) this.changeCount++;
    this.#installIfWhole();
    return true;
  }

  /** Boots what the bootloader would. */
  reset(cause: Restart): void {
    const latest = this.#latest;
    if (!latest || latest.stage === 'failed') return;
    this.changeCount++;

    if (this.awaitsRestart) {
      this.#onTrial = latest.download.image;
      if (this.#random.chance(this.#plan.fallbackShare)) this.fail('fell_back');
    } else if (this.isOnTrial && cause === 'reboot') {
      this.fail('fell_back');
    } else {
      // A power cut undoes a trial too, but says nothing against the image.
      this.#onTrial = undefined;
      latest.stage = 'downloading';
      latest.download.rewind();
      const isCounted = cause === 'power_loss' && this.#underWay !== undefined;
      if (isCounted && ++latest.resets > MAX_INTERRUPTIONS) this.fail('interrupted');
      this.#installIfWhole();
    }
  }

  /** The server has answered this boot's report, so an image on trial stays. */
  prove(): void {
    if (!this.#onTrial) return;
    this.#confirmed = this.#onTrial;
    this.#onTrial = undefined;
    this.#latest = undefined;
    this.changeCount++;
    this.consider(this.#offer);
  }

  fail(reason: string, attempt = this.#latest?.attempt ?? 0): void {
    this.#onTrial = undefined;
    this.#latest = { stage: 'failed', attempt, reason };
    this.changeCount++;
  }

  get #progress(): Inventory['update'] {
    const latest = this.#latest;
    if (!latest || latest.stage === 'failed') return latest;
    const { attempt, stage, download } = latest;
    return { attempt, stage, receivedBytes: download.receivedBytes };
  }

  get #underWay() {
    const latest = this.#latest;
    const isOffered = latest?.attempt === this.#offer?.attempt;
    return latest?.stage === 'downloading' && isOffered ? latest : undefined;
  }

  #begin(offer: UpdateOffer): void {
    const refusal = refusalOf(offer, this.#confirmed, this.#plan.releaseKeys);
    if (refusal) {
      this.fail(refusal, offer.attempt);
      return;
    }
    const part = this.#latest?.stage === 'downloading' ? this.#latest.download : undefined;
    const download = part?.facts.sha256 === offer.sha256 ? part : new Download(offer);
    this.#latest = { stage: 'downloading', attempt: offer.attempt, download, resets: 0 };
    this.changeCount++;
  }

  #installIfWhole(): void {
    const underWay = this.#underWay;
    if (!underWay || underWay.download.nextRequest) return;
    if (underWay.download.hasRightHash) underWay.stage = 'installing';
    else this.fail('bad_hash');
    this.changeCount++;
  }
}
