import type { Schemas } from '../../../api/client.ts';

export type Settings = Schemas['RolloutSettings'];

const count = (most: string) => ({ unit: 1, rule: `Use 1 to ${most}.` });
const minutes = { unit: 60, rule: 'Use at most 10,080, which is a week.' };

/** Each is typed in `unit`s. Its `rule` replaces the API's refusal, which counts in seconds. */
export const numberSettings = {
  canary: { label: 'Canary devices', hint: 'They go first. None may fail.', ...count('1,000') },
  maxConcurrent: { label: 'Updating at once', hint: 'The most at a time.', ...count('2,000') },
  soakSeconds: { label: 'Soak, in minutes', hint: 'Time to watch each wave.', ...minutes },
  failurePercent: {
    label: 'Halt above, in %',
    hint: 'Failures in a wave, or in all.',
    unit: 1,
    rule: 'Use 0 to 100.',
  },
  minSample: {
    label: 'Minimum sample',
    hint: 'Results before that is judged.',
    ...count('200,000'),
  },
  timeoutSeconds: {
    label: 'Timeout, in minutes',
    hint: 'For a device without progress.',
    ...minutes,
    rule: 'Use more than 0, and at most 10,080.',
  },
  waitSeconds: { label: 'Wait, in minutes', hint: 'For sleeping or offline devices.', ...minutes },
};
export type NumberSetting = keyof typeof numberSettings;

export type Draft = Record<NumberSetting, number | string> & {
  waves: string;
  needsApproval: boolean;
};

export const blankDraft: Draft = {
  canary: '',
  maxConcurrent: '',
  soakSeconds: '',
  failurePercent: '',
  minSample: '',
  timeoutSeconds: '',
  waitSeconds: '',
  waves: '',
  needsApproval: false,
};

/** A field that is left empty is left to the server, whose defaults depend on the devices. */
export function settingsOf(draft: Draft): Partial<Settings> {
  const settings: Partial<Settings> = { needsApproval: draft.needsApproval };
  for (const name of Object.keys(numberSettings) as NumberSetting[]) {
    if (draft[name] === '') continue;
    settings[name] = Math.round(Number(draft[name]) * numberSettings[name].unit);
  }
  const waves = draft.waves.split(/[\s,;%]+/).filter(Boolean);
  if (waves.length > 0) settings.waves = waves.map(Number);
  return settings;
}
