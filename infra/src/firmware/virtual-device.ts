// What the hardware does for a board: it gives power, times deep sleep, and boots the firmware
// again after each reset, with the true reason.
import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { errorMessage, StackError } from '../system/errors.ts';
import { type FirmwareOptions, flagsFor, longestTrialMs, type Reset } from './boot-flags.ts';
import { type Boot, Bootloader, readVirtualImage } from './bootloader.ts';
import { claimFolder } from './claim-folder.ts';
import type { ConsoleLine } from './device-console.ts';
import { followFirmware, type NextBoot, PANIC, spawnFirmware } from './firmware-process.ts';
import { installRecordings, type Recording } from './recordings.ts';

export type { Reset };

export interface VirtualDeviceOptions extends FirmwareOptions {
  /** The path of an image or a release. Each `start` flashes it, unless it was flashed last. */
  image?: string;
  /** Sensors besides its made-up thermometer, or in its place. */
  recordings?: Recording[];
}

interface Events {
  boot: [reset: Reset, slot: Pick<Boot, 'slot' | 'isOnTrial'>];
  /** A new image is given up, and the one before it boots next. */
  fallback: [cause: string];
  line: [line: ConsoleLine];
  /** The process died unasked, and will boot again. */
  crash: [description: string];
  /** The device is off, and stays so until `start`. With an error, it could not run. */
  off: [error: StackError | undefined];
}

const LONGEST_SHUTDOWN_MS = 15_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export class VirtualDevice extends EventEmitter<Events> {
  readonly #options: VirtualDeviceOptions;
  readonly #bootloader: Bootloader;
  #life: Promise<void> | undefined;
  #powered = false;
  #child: ChildProcessWithoutNullStreams | undefined;
  #alarm: AbortController | undefined;

  constructor(options: VirtualDeviceOptions) {
    super();
    this.#options = options;
    this.#bootloader = new Bootloader(options.dir);
  }

  get state(): 'off' | 'running' | 'resting' {
    if (!this.#life) return 'off';
    return this.#child ? 'running' : 'resting';
  }

  /** Switches the power on. Follow it by its events. */
  start(): void {
    if (this.#life) throw new Error('The device is already on.');
    this.#powered = true;
    const end = (error?: StackError) => {
      this.#life = undefined;
      this.emit('off', error);
    };
    this.#life = this.#live().then(end, (error: unknown) => {
      end(new StackError(`The virtual device cannot run. ${errorMessage(error)}`));
    });
  }

  /** Ends it at once. The next `start` finds flash as it was, and retained memory lost. */
  async cutPower(): Promise<void> {
    this.#powered = false;
    this.#child?.kill('SIGKILL');
    this.wake();
    await this.#life;
  }

  /** Switches off in good order: a device that is awake first saves its counters to flash. */
  async stop(): Promise<void> {
    this.#powered = false;
    this.#child?.stdin.end();
    this.wake();
    const impatience = setTimeout(() => this.#child?.kill('SIGKILL'), LONGEST_SHUTDOWN_MS);
    await this.#life;
    clearTimeout(impatience);
  }

  /** Ends it at once, as a fault in the firmware would. It boots again with retained memory. */
  panic(): void {
    this.#child?.kill('SIGKILL');
  }

  /** Ends a deep sleep early, as a GPIO would. */
  wake(): void {
    this.#alarm?.abort();
  }

  /** For `stdio`. Nothing is retained: answer each `link` line that is `up` with desired state. */
  send(channel: 'desired' | 'ack', message: object): void {
    const stdin = this.#child?.stdin;
    if (stdin?.writable) stdin.write(`${channel} ${JSON.stringify(message)}\n`);
  }

  async #live(): Promise<undefined> {
    const { image, dir, recordings = [] } = this.#options;
    await mkdir(dir, { recursive: true, mode: 0o700 });
    const release = await claimFolder(dir);
    try {
      if (image !== undefined) await this.#bootloader.flashIfNew(await readVirtualImage(image));
      await installRecordings(dir, recordings);
      await this.#bootUntilOff();
    } finally {
      await release();
    }
  }

  async #bootUntilOff(): Promise<void> {
    const isPowered = () => this.#powered;
    let reset: Reset = 'power_on';
    let endedAtMs = 0;

    while (isPowered()) {
      const boot = await this.#bootloader.boot();
      if (boot.fallback) this.emit('fallback', boot.fallback);
      if (!isPowered()) return;
      const sleptMs: number = reset === 'deep_sleep' ? performance.now() - endedAtMs : 0;
      const next: NextBoot | undefined = boot.isOnTrial
        ? await this.#runTrial(boot, reset)
        : await this.#runOnce(boot, reset, sleptMs);
      if (!next) return;
      endedAtMs = performance.now();
      await this.#rest(next.afterMs);
      reset = next.reset;
    }
  }

  /** Nothing that an unconfirmed image does, or fails to do, leaves the device off. */
  async #runTrial(boot: Boot, reset: Reset): Promise<NextBoot | undefined> {
    const isUnconfirmed = () => this.#bootloader.isOnTrial().catch(() => false);
    let timeout: NextBoot | undefined;
    // An image can hang before it has started its own watchdog.
    const endIfHung = async () => {
      const child = this.#child;
      if (!(await isUnconfirmed())) return;
      timeout = { reset: 'watchdog', afterMs: 0 };
      child?.kill('SIGKILL');
    };
    const limitMs = Math.min(longestTrialMs(this.#options), LONGEST_TIMER_MS);
    const watchdog = setTimeout(() => void endIfHung(), limitMs);

    try {
      const next = await this.#runOnce(boot, reset, 0);
      if (next || !this.#powered || !(await isUnconfirmed())) return timeout ?? next;
      this.emit('crash', 'exit status 0');
    } catch (error) {
      if (!(await isUnconfirmed())) throw error;
      this.emit('crash', errorMessage(error));
    } finally {
      clearTimeout(watchdog);
    }
    return PANIC;
  }

  async #runOnce(boot: Boot, reset: Reset, sleptMs: number): Promise<NextBoot | undefined> {
    const child = spawnFirmware(boot.executable, flagsFor(this.#options, boot, reset, sleptMs));
    this.#child = child;
    child.once('spawn', () => this.emit('boot', reset, boot));
    try {
      return await followFirmware(child, {
        onLine: (line) => this.emit('line', line),
        onCrash: (description) => this.emit('crash', description),
      });
    } finally {
      this.#child = undefined;
    }
  }

  async #rest(durationMs: number): Promise<void> {
    if (!this.#powered) return;
    this.#alarm = new AbortController();
    const { signal } = this.#alarm;
    for (let leftMs = durationMs; leftMs > 0 && !signal.aborted; leftMs -= LONGEST_TIMER_MS) {
      await delay(Math.min(leftMs, LONGEST_TIMER_MS), undefined, { signal }).catch(() => undefined);
    }
  }
}
