import { Muted } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Stat } from '../../ui/stats.tsx';
import { useCostsThisMonth } from './use-costs.ts';

export function ForecastStat({ tenant }: { tenant: string }) {
  const { data: costs, error } = useCostsThisMonth(tenant);
  const forecast = costs?.forecast ? (
    <Money amount={costs.forecast} currency={costs.currency} />
  ) : (
    <Muted />
  );
  return (
    <Stat
      label="Forecast"
      value={costs && forecast}
      error={error}
      note="For the whole month, before tax"
    />
  );
}
