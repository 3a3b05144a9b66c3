import type { Schemas } from '../../api/client.ts';
import { formatShare, sum } from '../../lib/format.ts';
import { formatTime } from '../../lib/time.ts';
import { Count, Duration, Ticks } from '../figures.tsx';
import type { Source } from '../states.tsx';
import { Stat, Stats } from '../stats.tsx';

export function ActivityStats({ source }: { source: Source<Schemas['Activity']> }) {
  const { data, error } = source;
  const allMs = data ? sum([data.leasedMs.total, data.idleMs.total, data.sleepMs.total]) : 0n;
  const sinceCut = data?.keptFrom && `Kept only from ${formatTime(data.keptFrom, 'date')}`;
  const share = (part: { total: string }) =>
    sinceCut ?? `${formatShare(part.total, allMs)} of device time`;

  return (
    <Stats>
      <Stat
        label="Leased CPU"
        value={data && <Ticks value={data.leasedMs.total} />}
        error={error}
        note={data && share(data.leasedMs)}
      />
      <Stat
        label="Idle CPU"
        value={data && <Duration ms={data.idleMs.total} />}
        error={error}
        note={data && share(data.idleMs)}
      />
      <Stat
        label="Asleep"
        value={data && <Duration ms={data.sleepMs.total} />}
        error={error}
        note={data && share(data.sleepMs)}
      />
      <Stat
        label="Wake cycles"
        value={data && <Count value={data.wakeCycles.total} />}
        error={error}
        note={sinceCut ?? 'Wakes from deep sleep'}
      />
    </Stats>
  );
}
