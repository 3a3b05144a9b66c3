import { Group } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatMoney, isZero, negated, sumAmounts } from '../../lib/money.ts';
import { formatMonth, lastMonth, thisMonth } from '../../lib/months.ts';
import { Money } from '../../ui/money.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { ForecastStat } from './forecast-stat.tsx';
import { lateAmountOf } from './late-usage.ts';

function useBill(tenant: string, month: string) {
  return useApi('/tenants/{id}/bill', { path: { id: tenant }, query: { month } });
}

function ThisMonthStat({ tenant }: { tenant: string }) {
  const label = 'This month so far';
  const { data: bill, error } = useBill(tenant, thisMonth());
  if (!bill) return <Stat label={label} value={undefined} error={error} />;

  // Forecast and budget are of the month's own charges, so this figure is too.
  const late = lateAmountOf(bill);
  return (
    <Stat
      label={label}
      value={<Money amount={sumAmounts([bill.subtotal, negated(late)])} currency={bill.currency} />}
      note={
        <Link to="/tenants/$id/bill" params={{ id: tenant }}>
          {isZero(late)
            ? 'The bill, before tax'
            : `Before tax, plus ${formatMoney(late, bill.currency)} for late usage`}
        </Link>
      }
    />
  );
}

export function BillStats({ tenant }: { tenant: string }) {
  const month = lastMonth();
  const { data: last, error } = useBill(tenant, month);
  return (
    <Stats>
      <ThisMonthStat tenant={tenant} />
      <ForecastStat tenant={tenant} />
      <Stat
        label="Last month"
        value={last && <Money amount={last.subtotal} currency={last.currency} />}
        error={error}
        note={
          <Link to="/tenants/$id/bill" params={{ id: tenant }} search={{ month }}>
            {formatMonth(month)}, before tax
          </Link>
        }
      />
    </Stats>
  );
}

/** For the tenant's page: its figures, and the ways to its billing pages. */
export function BillSummary({ tenant }: { tenant: string }) {
  const maySeeInvoices = useSession().may('invoices.read');
  const params = { id: tenant };
  return (
    <>
      <Group gap="md" mt={-8}>
        <Link to="/tenants/$id/bill" params={params}>
          Bill
        </Link>
        <Link to="/tenants/$id/what-if" params={params}>
          What if
        </Link>
        {maySeeInvoices && (
          <Link to="/invoices" search={{ tenant }}>
            Invoices
          </Link>
        )}
      </Group>
      <BillStats tenant={tenant} />
    </>
  );
}
