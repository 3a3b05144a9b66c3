import { spawn, type ChildProcess, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, mkdirSync, openSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errorMessage, StackError } from '../system/errors.ts';
import { lastLines } from '../system/run.ts';
import { ProcessRecords, type StopSignal } from './process-records.ts';

export const STOP_TIMEOUT_MS = 30_000;
// Crash recovery and migrations can take long. A child that fails ends the wait by exiting.
const READY_TIMEOUT_MS = 600_000;
const FIRST_RESTART_DELAY_MS = 500;
const MAX_RESTART_DELAY_MS = 30_000;

export interface ServiceSpec {
  name: string;
  dataDir: string;
  stopSignal?: StopSignal;
  /** Spawns the process with the given options, sending its output to the descriptor `log`. */
  spawn(options: SpawnOptions, log: number): ChildProcess;
  isReady(): Promise<boolean>;
}

/** One long-running child of the stack. */
export class Service {
  readonly name: string;
  readonly logFile: string;
  readonly #spec: ServiceSpec;
  readonly #stopSignal: StopSignal;
  #child: ChildProcess | undefined;
  #ready = false;
  #launchedAtMs = 0;
  #restartDelayMs = FIRST_RESTART_DELAY_MS;
  /** Aborted when the service is stopped on purpose. */
  #wanted = new AbortController();
  #onCrash: (() => void) | undefined;

  constructor(spec: ServiceSpec) {
    this.#spec = spec;
    this.#stopSignal = spec.stopSignal ?? 'SIGTERM';
    this.name = spec.name;
    this.logFile = join(spec.dataDir, 'logs', `${spec.name.toLowerCase()}.log`);
    mkdirSync(join(spec.dataDir, 'logs'), { recursive: true, mode: 0o700 });
  }

  get pid(): number | undefined {
    return this.#child?.pid;
  }

  get ready(): boolean {
    return this.#ready;
  }

  /** Resolves once the service answers. If it ends first, the error quotes its log. */
  async start(signal?: AbortSignal): Promise<void> {
    signal?.throwIfAborted();
    if (this.#child) return;
    this.#wanted = new AbortController();
    try {
      await this.#launch(signal ?? this.#wanted.signal);
    } catch (error) {
      await this.stop();
      throw error;
    }
  }

  /** From now on, starts the service again whenever it ends without having been asked to. */
  keepAlive(report: (line: string) => void): void {
    this.#onCrash = () => {
      report(`The ${this.name} stopped unexpectedly; restarting it. See ${this.logFile}`);
      void this.#restart(report);
    };
    if (!this.#child) this.#onCrash();
  }

  stop(): Promise<void> {
    return this.#end(this.#stopSignal);
  }

  /** Ends it as a crash would, and leaves it down. */
  kill(): Promise<void> {
    return this.#end('SIGKILL');
  }

  signal(signal: NodeJS.Signals): void {
    this.#child?.kill(signal);
  }

  async #end(signal: NodeJS.Signals): Promise<void> {
    this.#wanted.abort();
    const child = this.#child;
    if (!child) return;
    const impatience = setTimeout(() => child.kill('SIGKILL'), STOP_TIMEOUT_MS);
    child.kill(signal);
    await once(child, 'exit');
    clearTimeout(impatience);
  }

  async #restart(report: (line: string) => void): Promise<void> {
    const { signal } = this.#wanted;
    // The delay grows while it keeps failing, whether before or soon after it is ready.
    const ranSteadily = Date.now() - this.#launchedAtMs > MAX_RESTART_DELAY_MS;
    if (ranSteadily) this.#restartDelayMs = FIRST_RESTART_DELAY_MS;
    for (;;) {
      try {
        await sleep(this.#restartDelayMs, undefined, { signal });
        this.#restartDelayMs = Math.min(this.#restartDelayMs * 2, MAX_RESTART_DELAY_MS);
        await this.#launch(signal);
        return;
      } catch (error) {
        if (signal.aborted) return;
        this.signal('SIGKILL');
        report(errorMessage(error));
      }
    }
  }

  async #launch(signal: AbortSignal): Promise<void> {
    const log = openSync(this.logFile, 'a', 0o600);
    const logStart = statSync(this.logFile).size;
    let child: ChildProcess;
    try {
      // Its own process group, so that Ctrl-C reaches only us and we stop things in order.
      child = this.#spec.spawn({ detached: true, stdio: ['ignore', log, log] }, log);
    } finally {
      closeSync(log);
    }
    if (child.pid === undefined) {
      const [error] = (await once(child, 'error')) as [Error];
      throw new StackError(`The ${this.name} could not be run: ${error.message}`);
    }
    this.#track(child, child.pid);

    const deadline = Date.now() + READY_TIMEOUT_MS;
    for (;;) {
      const answered = await this.#spec.isReady();
      signal.throwIfAborted();
      if (this.#child !== child || Date.now() > deadline) {
        const said = lastLines(readFileSync(this.logFile).subarray(logStart).toString());
        throw new StackError(`The ${this.name} did not start. From ${this.logFile}:\n${said}`);
      }
      if (answered) break;
      await sleep(50);
    }
    this.#ready = true;
  }

  #track(child: ChildProcess, pid: number): void {
    const records = new ProcessRecords(this.#spec.dataDir);
    records.add(this.name, pid, this.#stopSignal);
    const guard = stopWithThisProcess(pid, this.#stopSignal);
    this.#child = child;
    this.#launchedAtMs = Date.now();

    child.once('exit', () => {
      const crashed = this.#ready && !this.#wanted.signal.aborted;
      guard.kill('SIGKILL');
      records.remove(this.name, pid);
      this.#child = undefined;
      this.#ready = false;
      if (crashed) this.#onCrash?.();
    });
  }
}

/** A shell waits on a pipe from this process. The pipe closes however we end, even by kill -9. */
function stopWithThisProcess(pid: number, signal: StopSignal): ChildProcess {
  const script = `read _; kill -s ${signal.replace('SIG', '')} ${pid}`;
  return spawn('/bin/sh', ['-c', script], { detached: true, stdio: ['pipe', 'ignore', 'ignore'] });
}
