// Leaves risky work to a child with no rights, and outlives its faults. The child is worker.ts.
import { ChildState, log, runChild, sleepMs, startChild, stopChild } from 'sublet';

const BLOCK_BYTES = 2048 + 4;
const block = memory.data(BLOCK_BYTES);
const number = block + BLOCK_BYTES - 4;

let worker = 0;
let divisor = 3;

export function run(): void {
  if (worker <= 0) worker = startChild('worker', '', block, BLOCK_BYTES);

  store<i32>(number, divisor);
  const result = runChild(worker, 100_000);
  if (result == ChildState.Returned) {
    log(`Each gets ${load<i32>(number)}`);
  } else {
    log(`The worker failed with ${result}`);
    stopChild(worker);
    worker = 0;
  }
  divisor = (divisor + 3) % 4;
  sleepMs(200);
}
