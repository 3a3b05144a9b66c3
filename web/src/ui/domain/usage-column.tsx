import { useApi } from '../../api/queries.ts';
import { useRange } from '../../lib/use-range.ts';
import type { Column } from '../data-table.tsx';
import { Muted, Ticks } from '../figures.tsx';
import type { UsageGroup } from './use-usage.ts';

const MOST_GROUPS = 200;

/** A column of each row's CPU over the page's range, which is this month unless the URL says. */
export function useUsageColumn(
  groupBy: UsageGroup,
  of: { tenant?: string | undefined } = {},
): Column<{ id: string }> {
  const range = useRange('month');
  const { data } = useApi('/usage', {
    query: { ...range.query, ...of, groupBy, interval: 'year', limit: MOST_GROUPS },
  });

  return {
    header: range.name === 'month' ? 'CPU this month' : 'CPU in range',
    kind: 'figure',
    cell({ id }) {
      const ticks = data?.series.find(({ key }) => key === id)?.ticks;
      // Past the largest groups, a missing row is unknown rather than zero.
      if (ticks === undefined && data?.others !== null) return <Muted />;
      return <Ticks value={ticks ?? 0} />;
    },
  };
}
