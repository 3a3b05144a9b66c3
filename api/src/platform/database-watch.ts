import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import type { DatabaseState } from '@sublet/schemas/http/system';
import type pg from 'pg';
import type { Logger } from 'pino';
import { DISK_FULL, linkTo, READ_ONLY } from './database-link.ts';
import { Probe } from './database-probe.ts';
import { sqlStateOf } from './database.ts';
import { pause } from './repeat.ts';
import type { Running } from './services.ts';

const PROBE_EVERY_MS = 500;
const SILENT_AFTER_MS = 5000;
const WRITE_EVERY_MS = 2000;
const WRITE_STUCK_AFTER_MS = 10_000;
/** A full disk still takes the small write that probes it, so other queries' word counts. */
const DISK_FULL_FOR_MS = 20_000;

/** Knows at every moment whether the database answers and takes writes, so that asking is free. */
export class DatabaseWatch implements Running {
  private readonly url: string;
  private readonly log: Logger;
  private readonly stopping = new AbortController();
  private readonly probes: Probe[] = [];
  private readonly loops: Promise<void>[];
  private readFault: 'unreachable' | 'not_answering' | undefined;
  private writeFault: 'read_only' | 'cannot_write' | undefined;
  private writingSinceMs = Infinity;
  private failedProbes = 0;
  private isPrepared = false;
  private loggedState: DatabaseState = 'ok';

  constructor(url: string, log: Logger) {
    this.url = url;
    this.log = log;
    this.loops = [this.probeReads(), this.cutWhenSilent()];
  }

  get state(): DatabaseState {
    const nowMs = performance.now();
    const isStuck = nowMs - this.writingSinceMs > WRITE_STUCK_AFTER_MS;
    const isFull = nowMs - linkTo(this.url).refusedAtMs[DISK_FULL] < DISK_FULL_FOR_MS;
    const fault = this.readFault ?? this.writeFault;
    if (fault) return fault;
    if (isStuck || isFull) return 'cannot_write';
    return this.isPrepared ? 'ok' : 'starting';
  }

  /** Call it once the migrations have run. `write` is then done every few seconds. */
  notePrepared(write: (session: pg.Client) => Promise<unknown>): void {
    this.isPrepared = true;
    this.readFault = undefined;
    this.loops.push(this.probeWrites(write));
  }

  /** Stop it last, since other parts rely on it to end their wait for a frozen database. */
  async stop(): Promise<void> {
    this.stopping.abort();
    // A probe that waits for its answer has nothing to finish.
    for (const probe of this.probes) probe.stop();
    await Promise.race([Promise.all(this.loops), sleep(PROBE_EVERY_MS, undefined, { ref: false })]);
  }

  private newProbe(): Probe {
    const probe = new Probe(this.url);
    this.probes.push(probe);
    return probe;
  }

  private async probeReads(): Promise<void> {
    const probe = this.newProbe();
    const { signal } = this.stopping;
    while (!signal.aborted) {
      const startedAtMs = performance.now();
      try {
        await probe.run((session) => session.query('SELECT'));
        this.readFault = undefined;
        this.logChange();
      } catch (error) {
        this.failedProbes += 1;
        const wasCut = this.readFault === 'not_answering';
        const wasRefusedAtOnce = performance.now() - startedAtMs < PROBE_EVERY_MS;
        if (!wasCut || wasRefusedAtOnce) this.readFault = 'unreachable';
        this.logChange(error);
      }
      await pause(PROBE_EVERY_MS, signal);
    }
    probe.close();
  }

  /** A frozen server, or one whose network has gone, fails no query by itself. */
  private async cutWhenSilent(): Promise<void> {
    const link = linkTo(this.url);
    const { signal } = this.stopping;
    let bytes = link.bytesReceived();
    let failedProbes = 0;
    // Counted in turns and not by the clock, so that a stall of this process is not taken for one.
    let silentTurns = 0;
    while (!signal.aborted) {
      await pause(PROBE_EVERY_MS, signal);
      await nextTurn();
      const isSilent = link.bytesReceived() === bytes && this.failedProbes === failedProbes;
      failedProbes = this.failedProbes;
      bytes = link.bytesReceived();
      silentTurns = isSilent ? silentTurns + 1 : 0;
      if (silentTurns * PROBE_EVERY_MS < SILENT_AFTER_MS) continue;

      silentTurns = 0;
      this.readFault = 'not_answering';
      this.logChange();
      link.cut();
    }
  }

  private async probeWrites(write: (session: pg.Client) => Promise<unknown>): Promise<void> {
    const link = linkTo(this.url);
    const probe = this.newProbe();
    const { signal } = this.stopping;
    while (!signal.aborted) {
      // A database can be made read-only for new connections alone.
      if (link.refusedAtMs[READ_ONLY] > probe.openedAtMs) probe.close();
      this.writingSinceMs = performance.now();
      try {
        await probe.run(write);
        if (this.writeFault === 'read_only') link.cut();
        this.writeFault = undefined;
      } catch (error) {
        this.noteFailedWrite(error);
      }
      this.writingSinceMs = Infinity;
      await pause(WRITE_EVERY_MS, signal);
    }
    probe.close();
  }

  private noteFailedWrite(error: unknown): void {
    const sqlState = sqlStateOf(error);
    // A lost connection is for the other probe to judge.
    if (sqlState === undefined || /^(08|57P)/.test(sqlState)) return;
    this.writeFault = sqlState === READ_ONLY ? 'read_only' : 'cannot_write';
    this.logChange(error);
  }

  private logChange(error?: unknown): void {
    const { state } = this;
    if (state === this.loggedState || state === 'starting' || this.stopping.signal.aborted) return;
    this.loggedState = state;
    const reason = error instanceof Error ? error.message : undefined;
    if (state === 'ok') this.log.info('The database is available again');
    else this.log.error({ state, reason }, 'The database is not available');
  }
}
