/** What a device lacks. `used` leaves out the task in question, whose own part is `needed`. */
export interface Misfit {
  device: string;
  fleet: string;
  lacks: 'wakefulness' | 'slots' | 'memory' | 'deadline' | 'secrets';
  /** Whole numbers: slots, bytes, or milliseconds of the deadline tiers' common period. */
  needed: string;
  used: string;
  total: string;
}

const HUNDREDTHS_OF_A_PERCENT = 10_000n;

/** Needs round up and what is free rounds down, so that a refusal never looks as if it fits. */
function percent(part: bigint, whole: bigint, rounding: 'up' | 'down'): string {
  const scaled = part * HUNDREDTHS_OF_A_PERCENT + (rounding === 'up' ? whole - 1n : 0n);
  return `${Number(scaled / whole) / 100}%`;
}

const RESOURCES = {
  slots: 'task slots',
  memory: 'bytes of memory',
  deadline: 'deadline budget',
  secrets: 'bytes of secrets',
};

/** With a task, it tells of that task's need; without, of all the device's tasks together. */
export function describeMisfit(misfit: Misfit, task?: string): string {
  const { device, fleet, lacks } = misfit;
  if (lacks === 'wakefulness') {
    return `device "${device}" cannot run a deadline task, because fleet "${fleet}" deep-sleeps`;
  }

  const [needed, used, total] = [BigInt(misfit.needed), BigInt(misfit.used), BigInt(misfit.total)];
  const figure = (amount: bigint, rounding: 'up' | 'down') =>
    lacks === 'deadline' ? percent(amount, total, rounding) : amount.toLocaleString('en');
  const capacity = `${figure(total, 'down')} ${RESOURCES[lacks]}`;

  if (task === undefined) {
    const excess = figure(used - total, 'up');
    return `device "${device}" has ${capacity}, and its tasks need ${figure(used, 'up')}, which is ${excess} too much`;
  }
  const free = figure(used < total ? total - used : 0n, 'down');
  return `device "${device}" has ${free} of ${capacity} free, and "${task}" needs ${figure(needed, 'up')}`;
}
