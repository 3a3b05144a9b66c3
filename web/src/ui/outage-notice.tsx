import type { Outage } from '../api/outage.ts';
import { Notice } from './status.tsx';

const NO_READS = 'Figures may be out of date, and signing in and changes have to wait.';
const NO_WRITES = 'Figures are not advancing, and signing in and changes have to wait.';

const words: Record<Outage, [title: string, effect: string]> = {
  starting: ['The database is being prepared.', NO_READS],
  unreachable: ['The database cannot be reached.', NO_READS],
  not_answering: ['The database does not answer.', NO_READS],
  read_only: ['The database is read-only.', NO_WRITES],
  cannot_write: ['The database cannot save anything.', NO_WRITES],
};

export function OutageNotice({ outage }: { outage: Outage | undefined }) {
  if (!outage) return null;
  const [title, effect] = words[outage];
  return (
    <Notice tone="bad" title={title}>
      {effect} Devices keep counting, and this page catches up by itself.
    </Notice>
  );
}
