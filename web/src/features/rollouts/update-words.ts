import type { Schemas } from '../../api/client.ts';
import type { Tone } from '../../ui/status.tsx';

export type Update = Schemas['RolloutDevice'];

export const updateStates: Record<Update['state'] | 'crashing', { label: string; tone: Tone }> = {
  queued: { label: 'Waiting', tone: 'neutral' },
  offered: { label: 'Offered', tone: 'calm' },
  downloading: { label: 'Downloading', tone: 'calm' },
  installing: { label: 'Installing', tone: 'calm' },
  updated: { label: 'Updated', tone: 'good' },
  crashing: { label: 'Crashing', tone: 'warn' },
  failed: { label: 'Failed', tone: 'bad' },
  skipped: { label: 'Left out', tone: 'neutral' },
  cancelled: { label: 'Cancelled', tone: 'neutral' },
};

// A map, as the keys come from devices, and an object would also answer to "constructor".
const advice = new Map([
  ['fell_back', 'Try the image on a board with a console, and roll out a fixed release.'],
  ['no_server', "Check the release's network code and the device's signal, then retry."],
  ['timed_out', 'Check its power and signal, then retry.'],
  ['unheard', 'Check that it receives and confirms its desired state.'],
  ['interrupted', 'Check its power supply, then retry.'],
  ['write_failed', 'Retry once. If it fails again, its flash may be worn.'],
  ['bad_hash', 'Retry, which downloads the image again.'],
  ['bad_signature', 'Sign the release with a key that its present firmware trusts.'],
  ['not_bootable', "Check that the image is signed with the board's secure boot key."],
  ['too_large', 'Build a smaller image, with fewer programs.'],
  ['wrong_chip', 'Roll out a release built for its chip.'],
  ['wrong_project', 'Roll out a release of the project that it runs.'],
  ['security_version', 'Build a release with a higher security version.'],
  ['malformed', "Check that its firmware is not older than the server's protocol."],
  ['crashing', 'See its crashes on its page, or return to the previous release.'],
  ['takes_no_updates', 'Flash it by cable with an image that trusts a release key.'],
  ['in_another_rollout', 'Finish or abort that rollout first.'],
  ['resting', 'End its rest on its page, once the cause is fixed.'],
  ['no_previous_release', 'Roll out an earlier release to it instead.'],
]);

export function adviceFor({ reason }: Update): string | undefined {
  return reason === null ? undefined : advice.get(reason);
}

/** What goes on in a state for which the server gives no reason. */
export function describeStep({ state, presence, previousVersion }: Update): string | undefined {
  const absences = {
    online: undefined,
    sleeping: 'Asleep. It is waited for.',
    offline: 'Offline. It is waited for.',
    never: 'Never seen. It is waited for.',
  };
  if (state === 'queued') return absences[presence] ?? 'Its turn has not come.';
  if (state === 'offered') return absences[presence] ?? 'Yet to begin the download.';
  if (state === 'installing') return 'On trial until it reaches the server.';
  if (state === 'updated' && previousVersion) return `From ${previousVersion}`;
  return undefined;
}
