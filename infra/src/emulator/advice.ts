import { DAY_MS } from '@sublet/schemas/durations';
import { MONTH_DAYS, type Use } from './estimate.ts';
import type { Setting } from './observe.ts';

const TRAP_ADVICE = new Map(
  Object.entries({
    out_of_bounds:
      'It reached outside its memory. Look for a stray pointer or index. If its heap has grown, raise --memory. If a C function has large local arrays, raise --locals when you compile.',
    stack_overflow:
      'Its calls nest too deeply, or one has too large a frame. End the recursion, or raise --stack.',
    division_by_zero: 'It divided a whole number by zero, with / or %.',
    integer_overflow:
      'It divided the lowest signed integer by -1, or converted a float that is out of range.',
    invalid_conversion: 'It converted NaN to an integer.',
    unreachable:
      "It stopped itself: a failed assertion, a throw or __builtin_trap(). AssemblyScript logs the cause first; if that is 'Out of locals', raise --locals when you compile.",
    bad_indirect_call: 'It called through a function pointer that is null or of another type.',
    bad_pointer: 'It gave a host call an address or a size that reaches outside its memory.',
    call_refused: 'It asked a host call for too much: random gives 256 bytes, and keep holds 32.',
    call_flood: 'It asked for more than 200 MACs or 2 signatures a second. Sleep between calls.',
  }),
);

export function adviceOnTrap(kind: string): string {
  return TRAP_ADVICE.get(kind) ?? 'The device reset during its turn.';
}

/** With fewer ticks than this, one more would move the estimate by over 5%. */
const FEW_TICKS = 20;
const BUSY_SHARE = 0.9;

export function assumptionsOf({ ticks, spanMs }: Use, { tier, deepSleepMs }: Setting): string[] {
  const assumptions = [
    `It goes on as in this run for ${MONTH_DAYS} days, and is the tenant's only task. Tax is extra.`,
    'This machine is not an ESP32. The same work takes far longer there, so these ticks are a floor. Stack frames differ too.',
    'The fleet schedules cooperatively. Under round robin, whole slices are billed.',
  ];
  if (ticks < FEW_TICKS) {
    const worth = Math.round((MONTH_DAYS * DAY_MS) / Math.max(1, spanMs)).toLocaleString('en');
    assumptions.push(
      `Each tick here stands for ${worth} a month. A longer --duration measures more finely.`,
    );
  }
  if (tier.kind !== 'deadline' && deepSleepMs === 0 && ticks > BUSY_SHARE * spanMs) {
    assumptions.push(
      'It has the device to itself and took all of it. A program that sleeps when idle pays far less.',
    );
  }
  return assumptions;
}

/** What a program would otherwise learn only from a failed call. */
export function adviceOnGrants({ grants, recordings }: Setting): string[] {
  const recorded = recordings.map(({ name }) => name);
  const wanted = grants.flatMap((grant) => /^sensor:(.+)/.exec(grant)?.[1] ?? []);
  const missing = wanted.filter((name) => name !== 'temperature' && !recorded.includes(name));
  const undeclared = recorded.filter((name) => !wanted.includes(name));
  return [
    ...missing.map((name) => `There is no sensor ${name}. Give one with --sensor ${name}=FILE.`),
    ...undeclared.map(
      (name) => `The program may not read ${name}. Add the line: // sublet:needs sensor:${name}`,
    ),
  ];
}
