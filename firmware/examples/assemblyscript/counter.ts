// Counts wakes. Deep sleep wipes a program's memory, apart from the few bytes that it keeps.
import { keep, log, sleepMs } from 'sublet';

class Kept {
  wakes: u32 = 0;
}

// Top-level code runs once at each start, and so once at each wake.
const kept = new Kept();
if (!keep(kept)) log('Nothing was kept: starting from zero');
let countedThisWake = false;

export function run(): void {
  if (countedThisWake) {
    // The device has stayed awake, and there is nothing more to do.
    sleepMs(1000);
    return;
  }
  countedThisWake = true;
  log(`Wake ${++kept.wakes}`);
}
