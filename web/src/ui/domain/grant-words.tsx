import type { Schemas } from '../../api/client.ts';
import { Status, type Tone } from '../status.tsx';

export type Grant = Schemas['Grant'];

const STATES: Record<Grant['state'], [Tone, string]> = {
  requested: ['warn', 'Requested'],
  awaiting_peer: ['warn', 'Awaits peer'],
  declined: ['neutral', 'Declined'],
  approved: ['calm', 'Approved'],
  refused: ['bad', 'Refused'],
  revoked: ['bad', 'Revoked'],
  withdrawn: ['neutral', 'Withdrawn'],
};

export function GrantStatus({ grant }: { grant: Grant }) {
  if (grant.inForce) return <Status tone="good">In force</Status>;
  const [tone, words] = STATES[grant.state];
  return <Status tone={tone}>{words}</Status>;
}

/** What a need lets a task do, to follow "may". */
export function abilityOf(need: string): string {
  const [kind, name = ''] = need.split(':');
  if (kind === 'sensor') return `read the sensor ${name}`;
  if (kind === 'peer') return `exchange mail and share files with ${name}`;
  if (kind === 'call') return `use the device's call ${name}`;
  return `${name === 'mac' ? 'compute MACs' : 'sign'} with its own keys`;
}
