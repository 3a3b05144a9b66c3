// A thermostat for a made-up heater, meant for a deadline tier. There, returning waits for the next
// period, so the tier sets the pace. In any other tier this runs flat out.
import { log } from 'sublet';

const TARGET_DEGREES: f32 = 60;
const ROOM_DEGREES: f32 = 20;

let degrees = ROOM_DEGREES;
let summedError: f32 = 0;

/** Proportional and integral control, from 0 to 1. */
function choosePower(error: f32): f32 {
  const power: f32 = 0.1 * error + 0.01 * summedError;
  if (power < 0) return 0;
  if (power > 1) return 1;
  // Only while the heater can follow, or the sum winds up and overshoots.
  summedError += error;
  return power;
}

export function run(): void {
  const power = choosePower(TARGET_DEGREES - degrees);
  degrees += 4 * power - 0.05 * (degrees - ROOM_DEGREES);
  log(`Degrees: ${i32(degrees + 0.5)}`);
}
