import type { SkipReason } from '@sublet/schemas/http/rollouts';

export const skipDetails: Record<SkipReason, string> = {
  archived: 'It is archived.',
  revoked: 'Its certificates are revoked.',
  already_running: 'It already runs this release.',
  wrong_chip: 'It reports a different chip.',
  takes_no_updates: 'Its firmware takes no updates, or trusts no release key.',
  security_version: 'It runs a higher security version, and would refuse this one.',
  in_another_rollout: 'It is in another rollout that has not ended.',
  resting: 'It is resting after repeated failures.',
  release_withdrawn: 'The release has been withdrawn.',
  no_previous_release: 'What it ran before was never uploaded as a release.',
  runs_another_release: 'It has since moved on to other firmware.',
  left_fleet: 'It left its fleet.',
  superseded: 'A later rollout took it over.',
};

const failureDetails = {
  timed_out: 'It heard the offer, and then made no progress in time.',
  unheard: 'It did not answer its offer, and is waited for.',
  crashing: 'Its tasks crash more since the update.',
  malformed: 'It could not read the offer.',
  wrong_chip: 'The image is for a different chip.',
  wrong_project: 'The image is of a different project.',
  security_version: 'The image has a lower security version than the one it runs.',
  too_large: 'The image does not fit its spare slot.',
  bad_signature: 'It does not trust the signature.',
  write_failed: 'It could not write to its flash.',
  bad_hash: 'What it downloaded does not match the signed hash.',
  not_bootable: 'Its bootloader would not accept the image.',
  interrupted: 'It was reset too often during the download.',
  fell_back: 'The new image crashed or hung, so it went back to the old one.',
  no_server: 'The new image could not reach the server, so it went back to the old one.',
};

const skips = new Map<string, string>(Object.entries(skipDetails));
const failures = new Map<string, string>(Object.entries(failureDetails));

/** A failure's reason is the device's own word, and so may be any. */
export function detailOf(state: string, reason: string): string {
  return (state === 'skipped' ? skips : failures).get(reason) ?? `It reported "${reason}".`;
}

export function waveName(wave: number): string {
  return wave === 0 ? 'the canary' : `wave ${wave}`;
}
