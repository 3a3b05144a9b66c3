import { log, sleepMs, uptimeUs } from 'sublet';

export function run(): void {
  log(`Hello. Milliseconds since power-on: ${uptimeUs() / 1000}`);
  // Without this, `run` is called again at once, and all of that time is billed.
  sleepMs(1000);
}
