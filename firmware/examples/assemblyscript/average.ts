// A moving average of made-up temperatures. It sleeps between samples, so it costs very little.
import { log, randomU32, sleepMs } from 'sublet';

const WINDOW: u32 = 8;
const SAMPLE_INTERVAL_MS = 100;

const window = new StaticArray<i32>(WINDOW);
let sum = 0;
let samples: u32 = 0;

/** 21 degrees, give or take half a degree. */
function readMillidegrees(): i32 {
  return 20500 + (randomU32() % 1001);
}

export function run(): void {
  const oldest = samples % WINDOW;
  const reading = readMillidegrees();
  sum += reading - window[oldest];
  window[oldest] = reading;

  if (++samples % WINDOW == 0) log(`Average in millidegrees: ${sum / i32(WINDOW)}`);
  sleepMs(SAMPLE_INTERVAL_MS);
}
