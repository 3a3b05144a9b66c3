import type { Schemas } from '../../api/client.ts';
import { Dot, Status, type Tone } from '../status.tsx';

export const presences: Record<
  Schemas['Presence'],
  { label: string; tone: Tone; meaning: string }
> = {
  online: { label: 'Online', tone: 'good', meaning: 'Connected and reporting' },
  sleeping: { label: 'Sleeping', tone: 'calm', meaning: 'Due back on schedule' },
  offline: { label: 'Offline', tone: 'bad', meaning: 'Disconnected or overdue' },
  never: { label: 'Never seen', tone: 'neutral', meaning: 'No message yet' },
};

export function Presence({ value }: { value: Schemas['Presence'] }) {
  const { label, tone } = presences[value];
  return (
    <Status tone={tone}>
      <Dot tone={tone} />
      {label}
    </Status>
  );
}
