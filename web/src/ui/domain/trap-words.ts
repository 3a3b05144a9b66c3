import { sentenceCase } from '../../lib/format.ts';

const TRAP_WORDS = new Map([
  ['out_of_bounds', 'Reached outside its memory'],
  ['stack_overflow', 'Ran out of stack'],
  ['division_by_zero', 'Divided by zero'],
  ['integer_overflow', 'Overflowed an integer'],
  ['invalid_conversion', 'Converted NaN to an integer'],
  ['unreachable', 'Aborted, or failed an assertion'],
  ['bad_indirect_call', 'Called a bad function pointer'],
  ['bad_pointer', 'Gave a host call a bad pointer'],
  ['call_refused', 'Made a host call that was refused'],
  ['call_flood', 'Asked for MACs or signatures too fast'],
  ['panic', 'The device panicked during its turn'],
  ['watchdog', 'The watchdog reset the device during its turn'],
]);

/** Newer firmware may report a kind that is not listed. */
export function describeTrap(trap: string): string {
  return TRAP_WORDS.get(trap) ?? sentenceCase(trap);
}
