import { DAY_MS, MINUTE_MS } from '@sublet/schemas/durations';

/** A turn is counted when it ends, so up to one slice of a report's ticks precede its span. */
export const SLICE_SLACK_MS = 2000;

export const CLOCK_TOLERANCE_MS = 5 * MINUTE_MS;

/** How slow a device's own timer may run. In deep sleep it counts on an RC oscillator. */
export const MAX_TIMER_DRIFT = 0.05;

/** Any longer duration from a device is read as this long, which bounds the work it can cause. */
export const MAX_DURATION_MS = 400 * DAY_MS;

export const MAX_NEW_EPOCHS_PER_DAY = 10_000;
export const MAX_MARKS_PER_EPOCH = 256;
export const MAX_OPEN_HOLDS = 1000;
/** For each device. They are kept for ever, so this bounds the disk that a faulty one can fill. */
export const MAX_RECEIPTS_PER_DAY = 20_000;
export const MAX_ATTESTATIONS_PER_DAY = 2000;

/** Over 30 years of CPU. Refusing more keeps every sum far from overflowing. */
export const MAX_ACCEPTABLE_TICKS = 1e12;
