import {
  type Desired,
  type DesiredTier,
  MAX_DESIRED_BYTES,
  MAX_DESIRED_VALUES,
} from '@sublet/schemas/mqtt/desired';

/** As firmware/core/src/json_reader.c counts them: each opening bracket and comma outside a string. */
function countValues(json: string): number {
  return json.replace(/"(?:[^"\\]|\\.)*"|[^"{[,]+/g, '').length;
}

function isWithinLimits(state: Desired): boolean {
  const json = JSON.stringify(state);
  if (json.length <= MAX_DESIRED_VALUES) return true;
  return Buffer.byteLength(json) <= MAX_DESIRED_BYTES && countValues(json) <= MAX_DESIRED_VALUES;
}

/**
 * The state with the tiers that its tasks are in, and without its newest placements if a device
 * would refuse it whole. A device that is short of slots leaves out the same ones.
 */
export function fitToDevice(state: Desired, allTiers: DesiredTier[]): Desired {
  for (let count = state.tasks.length; ; count--) {
    const tasks = state.tasks.slice(0, count);
    const tiers = allTiers.filter(({ tier }) => tasks.some((task) => task.tier === tier));
    const candidate = { ...state, tasks, tiers };
    if (count === 0 || isWithinLimits(candidate)) return candidate;
  }
}
