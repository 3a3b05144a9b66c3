import { Link } from '@tanstack/react-router';
import { Fragment } from 'react';
import { useApi } from '../../api/queries.ts';
import { formatMonth, thisMonth } from '../../lib/months.ts';
import { Muted } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { FailedPanel } from '../../ui/panel.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';

/** What the running month has earned and is heading for, in each currency. */
export function RevenueStats() {
  const month = thisMonth();
  const { data, error, refetch } = useApi('/revenue', { query: { from: month, to: month } });
  if (error && !data) return <FailedPanel title="Revenue" error={error} retry={refetch} />;

  const soFar = <Link to="/revenue">{formatMonth(month)}, before tax</Link>;
  if (!data || data.currencies.length === 0) {
    return (
      <Stats>
        <Stat label="Revenue to date" value={data && <Muted>None yet</Muted>} note={soFar} />
      </Stats>
    );
  }

  return (
    <Stats>
      {data.currencies.map(({ currency, total, forecast }) => (
        <Fragment key={currency}>
          <Stat
            label={`Revenue to date, ${currency}`}
            value={<Money amount={total} currency={currency} />}
            note={soFar}
          />
          <Stat
            label={`Forecast, ${currency}`}
            value={forecast === null ? <Muted /> : <Money amount={forecast} currency={currency} />}
            note="For the whole month"
          />
        </Fragment>
      ))}
    </Stats>
  );
}
