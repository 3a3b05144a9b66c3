import { Muted } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Stat } from '../../ui/stats.tsx';
import { useCostsThisMonth } from './use-costs.ts';

export function ForecastStat({ tenant }: { tenant: string }) {
  const costs = useCostsThisMonth(tenant).data;
  const forecast = costs?.forecast ? (
    <Money amount={costs.forecast} currency={costs.currency} />
  ) : (
    <Muted />
  );
  return <Stat label="Forecast" value={costs && forecast} note="For the whole month, before tax" />;
}
