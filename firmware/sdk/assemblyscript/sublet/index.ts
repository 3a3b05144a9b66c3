// What a tenant's program imports from 'sublet'. docs/sdk.md is the manual.
import * as host from './host';
import { append, send } from './line';

const MAX_RANDOM_BYTES = 256;
const MAX_KEPT_BYTES: usize = 32;

/** Ends the turn. In a deadline tier, waits for the next period. */
export function yieldTurn(): void {
  host.yieldTurn();
}

/** Ends the turn for at least this long. Waiting is not billed. */
export function sleepMs(durationMs: u32): void {
  host.sleepMs(durationMs);
}

/** Unix time. Zero until the device has set its clock. */
export function timeMs(): i64 {
  return host.timeMs();
}

/** Never falls, and goes on through deep sleep. */
export function uptimeUs(): i64 {
  return host.uptimeUs();
}

export function fillRandom(bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length; done += MAX_RANDOM_BYTES) {
    host.random(bytes.dataStart + done, min(bytes.length - done, MAX_RANDOM_BYTES));
  }
}

export function randomU32(): u32 {
  const address = memory.data(sizeof<u32>());
  host.random(address, sizeof<u32>());
  return load<u32>(address);
}

/** One line, cut to 120 characters. Any that is not ASCII becomes `?`. */
export function log(text: string): void {
  append(text);
  send();
}

/** The device goes on reading the kept object, so it must never be collected. */
let kept: Object | null = null;

/**
 * Declares an object that survives deep sleep: of a class with up to 32 bytes of numbers and
 * booleans, and no references. True if it has just been restored, which only the first call after a
 * wake does.
 */
export function keep<T>(state: T): bool {
  if (!isManaged<T>() || isArrayLike<T>() || isString<T>()) {
    ERROR('keep() takes an instance of a class of your own.');
  }
  if (offsetof<T>() > MAX_KEPT_BYTES) ERROR('keep() takes at most 32 bytes of fields.');
  // A restored reference would point into a heap that is gone.
  assert(!__holds_reference(changetype<usize>(state)), 'keep: numbers only');
  kept = changetype<Object>(state);
  return host.keep(changetype<usize>(state), offsetof<T>());
}

export { Failure, FOR_EVER } from './results';
export { ChildState, endOfBlock, runChild, startChild, stopChild } from './partitions';
export { handMail, mailSender, receiveMail, sendMail, shareMail } from './mailboxes';
export { FileMode, closeFile, grantFile, openFile, readFile, removeFile, writeFile } from './files';
export { readSecret } from './secrets';
export { mac, MAC_BYTES, sign, SIGNATURE_BYTES } from './trusted';
export { Reading, readSensor, subscribe, unsubscribe } from './sensors';
export { publish, publishNumber, publishText } from './messages';
export { deviceCall } from './device-calls';
