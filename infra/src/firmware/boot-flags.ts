// The command line of firmware/ports/linux/options.c.
import type { Boot } from './bootloader.ts';

export type Reset = 'power_on' | 'deep_sleep' | 'restart' | 'panic' | 'watchdog';

export interface FirmwareOptions {
  /** Holds its identity, slots, flash and retained memory. */
  dir: string;
  /** No broker and no identity: reports come as lines, and `send` gives it the server's part. */
  stdio?: boolean;
  showReports?: boolean;
  showMemory?: boolean;
  snapshotIntervalMs?: number;
  /** How long new connection settings have to reach the server. */
  trialMs?: number;
  /** The same, for a new image. */
  imageTrialMs?: number;
  watchdogMs?: number;
  taskMemoryBytes?: number;
}

const USUAL_IMAGE_TRIAL_MS = 10 * 60_000;
const USUAL_WATCHDOG_MS = 10_000;

/** By then a sound image has ended its own trial, or its watchdog has. */
export function longestTrialMs(options: FirmwareOptions): number {
  const { imageTrialMs = USUAL_IMAGE_TRIAL_MS, watchdogMs = USUAL_WATCHDOG_MS } = options;
  return imageTrialMs + watchdogMs;
}

export function flagsFor(options: FirmwareOptions, boot: Boot, reset: Reset, sleptMs: number) {
  const flags = {
    dir: options.dir,
    slot: boot.slot,
    'on-trial': boot.isOnTrial,
    reset,
    'slept-us': Math.floor(sleptMs * 1000),
    stdio: options.stdio,
    'show-reports': options.showReports,
    'show-memory': options.showMemory,
    'snapshot-interval-ms': options.snapshotIntervalMs,
    'trial-ms': options.trialMs,
    'image-trial-ms': options.imageTrialMs,
    'watchdog-ms': options.watchdogMs,
    'task-memory-bytes': options.taskMemoryBytes,
  };
  return Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined || value === false) return [];
    return value === true ? `--${name}` : `--${name}=${value}`;
  });
}
