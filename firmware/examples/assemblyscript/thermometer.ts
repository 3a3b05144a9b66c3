// Publishes the temperature twice a second. It is not billed while it waits for a reading.
// sublet:needs sensor:temperature
import { FOR_EVER, log, publishNumber, Reading, readSensor, sleepMs, subscribe } from 'sublet';

const PERIOD_MS = 500;
const RETRY_MS = 60000;

const reading = new Reading();

export function run(): void {
  const sensor = subscribe('temperature', PERIOD_MS);
  if (sensor < 0) {
    log(`No thermometer: ${sensor}`);
    sleepMs(RETRY_MS);
    return;
  }

  if (readSensor(sensor, reading, FOR_EVER) < 0) {
    log('The thermometer failed');
    return;
  }
  publishNumber('temperature', reading.thousandths, 3);
}
