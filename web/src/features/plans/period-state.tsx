import { thisMonth } from '../../lib/months.ts';
import { Status } from '../../ui/status.tsx';
import { type Period, periodAt } from './periods.ts';

export function PeriodState({ from, periods }: Period & { periods: Period[] }) {
  if (from > thisMonth()) return <Status tone="calm">Scheduled</Status>;
  if (periodAt(periods, thisMonth())?.from === from) return <Status tone="good">Current</Status>;
  return <Status tone="neutral">Past</Status>;
}
