// Readings of the device's sensors. docs/sensors.md is the manual.

@external('sublet', 'sensor_subscribe')
declare function sensorSubscribe(name: usize, nameSize: usize, periodMs: u32): i32;

@external('sublet', 'sensor_read')
declare function sensorRead(reading: usize, size: usize, sensor: i32, timeoutMs: u32): i32;

@external('sublet', 'sensor_unsubscribe')
declare function sensorUnsubscribe(sensor: i32): i32;

export class Reading {
  /** When it was taken, as `uptimeUs` counts. */
  uptimeUs: i64 = 0;
  /** Of the sensor's unit: 21.5 degrees is 21500. */
  thousandths: i32 = 0;
  /** How many your full queue lost just before this one. */
  dropped: u32 = 0;
}

/**
 * Queues a reading now, and one in every period. It needs the grant sensor:NAME. Gives a handle
 * above zero, or a failure. Calling it again gives the same handle, and only sets the period.
 */
export function subscribe(name: string, periodMs: u32): i32 {
  const nameBytes = String.UTF8.encode(name);
  return sensorSubscribe(changetype<usize>(nameBytes), nameBytes.byteLength, periodMs);
}

/** Takes the oldest reading, or waits for one, unbilled. Gives zero, or a failure. */
export function readSensor(sensor: i32, reading: Reading, timeoutMs: u32): i32 {
  return sensorRead(changetype<usize>(reading), offsetof<Reading>(), sensor, timeoutMs);
}

export function unsubscribe(sensor: i32): i32 {
  return sensorUnsubscribe(sensor);
}
