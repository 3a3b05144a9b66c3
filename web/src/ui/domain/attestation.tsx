import { api, type Schemas, unwrap } from '../../api/client.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { Status, type Tone } from '../status.tsx';

type State = Schemas['AttestationState'];

export const attestationStates: Record<State, { label: string; tone: Tone }> = {
  verified: { label: 'Verified', tone: 'good' },
  stale: { label: 'Stale', tone: 'warn' },
  mismatched: { label: 'Mismatched', tone: 'bad' },
  unverified: { label: 'Unverified', tone: 'neutral' },
};

export function AttestationStatus({ state }: { state: State }) {
  const { label, tone } = attestationStates[state];
  return <Status tone={tone}>{label}</Status>;
}

/** Challenges the devices, and says what was done. */
export async function checkAttestation(devices: Schemas['DeviceSelection']): Promise<string> {
  const { selected, changed } = await unwrap(
    api.POST('/devices/attestation/check', { body: { devices } }),
  );
  const others = selected > changed ? ` ${formatCount(selected - changed)} cannot attest.` : '';
  return `Challenged ${plural(changed, 'device')}.${others}`;
}

export async function waiveMismatches(devices: Schemas['DeviceSelection']): Promise<string> {
  const { changed } = await unwrap(api.POST('/devices/attestation/waive', { body: { devices } }));
  return `Waived the mismatch of ${plural(changed, 'device')}.`;
}

export const WHAT_A_WAIVER_DOES =
  'Tenants are then billed for new usage without review, and the alert ends. The state stays ' +
  'mismatched, also for tenants, and what is held stays held. A different mismatch ends the waiver.';
