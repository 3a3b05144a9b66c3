import { plural } from '../../lib/format.ts';
import { Ticks } from '../figures.tsx';
import { Stat } from '../stats.tsx';

export function CpuUsedStat({ ticks, error }: { ticks: string | undefined; error: Error | null }) {
  return (
    <Stat
      label="CPU used"
      value={ticks && <Ticks value={ticks} />}
      error={error}
      note={ticks && plural(ticks, 'tick')}
    />
  );
}
