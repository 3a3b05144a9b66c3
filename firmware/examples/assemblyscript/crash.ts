// Divides by zero in its fourth turn. The device stops and bans this task, and no other.
import { log, sleepMs } from 'sublet';

let sensorsLeft = 3;

export function run(): void {
  log(`Share of each sensor: ${600 / sensorsLeft}`);
  sensorsLeft--;
  sleepMs(100);
}
