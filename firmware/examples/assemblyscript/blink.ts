// Blinks an output pin, through a call that the device's manufacturer has added.
// sublet:needs call:set_pin
import { deviceCall, log, sleepMs } from 'sublet';

let isHigh = false;

export function run(): void {
  isHigh = !isHigh;
  const result = deviceCall('set_pin', i32(isHigh));
  if (result < 0) log(`The pin was not set: ${result}`);
  sleepMs(500);
}
