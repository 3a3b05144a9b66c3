import type { Schemas } from '../../../api/client.ts';

export type Settings = Schemas['RolloutSettings'];

/** Each is typed in `unit`s of what the API takes. */
export const numberSettings = {
  canary: { label: 'Canary devices', hint: 'They go first, and must all succeed.', unit: 1 },
  maxConcurrent: { label: 'Updating at once', hint: 'The most devices at a time.', unit: 1 },
  soakSeconds: { label: 'Soak, in minutes', hint: 'Time to watch each wave.', unit: 60 },
  failurePercent: { label: 'Halt above, in %', hint: 'Failures in a wave, or in all.', unit: 1 },
  minSample: { label: 'Least results', hint: 'Before that share is judged.', unit: 1 },
  timeoutSeconds: {
    label: 'Timeout, in minutes',
    hint: 'For a device without progress.',
    unit: 60,
  },
  waitSeconds: { label: 'Wait, in minutes', hint: 'For sleeping or offline devices.', unit: 60 },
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
