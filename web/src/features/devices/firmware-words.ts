import { sentenceCase } from '../../lib/format.ts';
import { describeBanCause } from '../../ui/domain/ban-words.ts';
import { holdCauses } from '../../ui/domain/hold-causes.ts';

// Maps, as the keys come from devices, and an object would also answer to "constructor".

const resetReasons = new Map([
  ['power_on', 'Power came on'],
  ['brown_out', 'Supply voltage dipped'],
  ['restart', 'Asked to restart'],
  ['panic', 'Firmware crashed'],
  ['watchdog', 'Firmware hung'],
  ['other', 'Cause unknown'],
]);

const programStates = new Map([
  ['ready', 'Loaded'],
  ['no_program', "Not in the device's firmware"],
  ['no_memory', 'Not enough memory'],
]);

const events = new Map([
  ['boot', 'Started'],
  ['crash', 'Task crashed'],
  ['task_not_started', 'Task could not start'],
  ['too_many_tasks', 'More tasks than it can hold'],
  ['desired_refused', 'Refused its desired state'],
  ['connection_changed', 'Took new connection settings'],
  ['connection_failed', 'New connection settings failed'],
  ['secrets_refused', "Could not open a task's secrets"],
  ['storage_failed', 'Could not write to flash'],
  ['usage_lost', 'Lost unreported usage'],
  ['events_dropped', 'Dropped some events'],
]);

const holdTitles = new Map(Object.entries(holdCauses).map(([cause, { title }]) => [cause, title]));

function inWords(known: Map<string, string>) {
  return (code: string): string => known.get(code) ?? sentenceCase(code);
}

export const describeReset = inWords(resetReasons);
export const describeProgramState = inWords(programStates);
export const describeEvent = inWords(events);

/** The message of some events is a code. Any other is shown as it came. */
export function describeMessage(kind: string, message: string): string {
  if (kind === 'boot') return resetReasons.get(message) ?? message;
  if (kind === 'task_banned') return describeBanCause(message).toLowerCase();
  if (kind === 'task_not_started') return programStates.get(message) ?? message;
  if (kind === 'usage_held') return holdTitles.get(message)?.toLowerCase() ?? message;
  return message;
}

export function describeSignal(signalDbm: number): string {
  if (signalDbm >= -67) return 'good';
  return signalDbm >= -80 ? 'fair' : 'weak';
}
