import type { ChosenRange } from '../../lib/use-range.ts';
import { ButtonLink } from '../buttons.tsx';
import { ChartPanel } from '../chart/chart-panel.tsx';
import { useUsage, type UsageGroup } from './use-usage.ts';

interface UsageChartProps {
  range: ChosenRange;
  groupBy: UsageGroup;
  of?: { tenant?: string; task?: string };
}

/** A chart of usage that leads on to the same view on the usage page. */
export function UsageChart({ range, groupBy, of }: UsageChartProps) {
  const usage = useUsage({ ...range.query, ...of, groupBy });
  return (
    <ChartPanel
      title={`CPU by ${groupBy}`}
      name="view"
      source={usage}
      actions={
        <ButtonLink size="xs" to="/usage" search={{ ...range.search, ...of, groupBy }}>
          Explore
        </ButtonLink>
      }
    />
  );
}
