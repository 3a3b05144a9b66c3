import { IconReceipt } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatMoney, isZero } from '../../lib/money.ts';
import { formatMonth, parseMonth, thisMonth } from '../../lib/months.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { BillLines } from '../../ui/domain/bill-lines.tsx';
import { LineBreakdown } from '../../ui/domain/line-breakdown.tsx';
import { StatementNotes } from '../../ui/domain/statement-notes.tsx';
import { type SubpageProps, TenantSubpage } from '../../ui/domain/tenant-subpage.tsx';
import { Money } from '../../ui/money.tsx';
import { MonthPicker } from '../../ui/month-picker.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { Notice, Status } from '../../ui/status.tsx';
import { ForecastStat } from './forecast-stat.tsx';
import { lateAmountOf } from './late-usage.ts';

type Bill = Schemas['Bill'];

const states = {
  running: { label: 'Running', tone: 'calm', total: 'Total so far' },
  draft: { label: 'Draft', tone: 'warn', total: 'Total' },
  final: { label: 'Final', tone: 'good', total: 'Total' },
} as const;

function StateNotice({ bill: { state, invoice } }: { bill: Bill }) {
  const mayOpenInvoice = useSession().may('invoices.read');
  if (state === 'draft') {
    return (
      <Notice tone="calm" title="Not invoiced yet.">
        The month has ended, but a device that reports late can still change these figures.
      </Notice>
    );
  }
  if (!invoice) return null;

  const link = (
    <ButtonLink size="xs" flex="none" to="/invoices/$id" params={{ id: invoice.id }}>
      Open invoice
    </ButtonLink>
  );
  return (
    <Notice tone="neutral" title={`Invoiced as ${invoice.number}.`} action={mayOpenInvoice && link}>
      Usage that arrives late goes on the next invoice.
    </Notice>
  );
}

function SubtotalStat({ bill }: { bill: Bill }) {
  const late = lateAmountOf(bill);
  return (
    <Stat
      label="Before tax"
      value={<Money amount={bill.subtotal} currency={bill.currency} />}
      note={isZero(late) ? undefined : `With ${formatMoney(late, bill.currency)} for late usage`}
    />
  );
}

function Charges({ bill }: { bill: Bill }) {
  const { tenant, month, currency } = bill;
  if (bill.lines.length === 0) {
    return (
      <Panel>
        <Empty icon={IconReceipt} title={`Nothing to pay for ${formatMonth(month)}`}>
          CPU time and reservations appear here once a task is placed on a device.
        </Empty>
      </Panel>
    );
  }
  return (
    <Panel title="Charges" description="Open a line for its tasks, devices and days." flush>
      <BillLines
        key={month}
        label="Charges"
        statement={bill}
        currency={currency}
        breakdown={(line) => (
          <LineBreakdown of={{ tenant, month }} line={line} currency={currency} />
        )}
      />
      <StatementNotes taxes={bill.taxes} notes={bill.notes} />
    </Panel>
  );
}

function MonthsBill({ tenant, parent }: SubpageProps) {
  const [url, update] = useUrlState();
  const month = parseMonth(url.month) ?? thisMonth();
  const source = useApi('/tenants/{id}/bill', { path: { id: tenant.id }, query: { month } });
  // The last month's bill stays up while the next one loads, and the heading stays with it.
  const shown = source.data;

  return (
    <Page
      title={`Bill for ${formatMonth(shown?.month ?? month)}`}
      parent={parent}
      badges={shown && <Status tone={states[shown.state].tone}>{states[shown.state].label}</Status>}
      description="Months and days are in UTC."
      actions={<MonthPicker value={month} onChange={(next) => update({ month: next })} />}
    >
      <Loaded source={source} lines={8}>
        {(bill) => (
          <>
            <StateNotice bill={bill} />
            <Stats>
              <Stat
                label={states[bill.state].total}
                value={<Money amount={bill.total} currency={bill.currency} />}
                note="With tax"
              />
              <SubtotalStat bill={bill} />
              {bill.state === 'running' && <ForecastStat tenant={tenant.id} />}
              <Stat label="Plan" value={bill.plan.name} note={`Prices in ${bill.currency}`} />
            </Stats>
            <Charges bill={bill} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

export default function BillPage() {
  return <TenantSubpage>{(props) => <MonthsBill {...props} />}</TenantSubpage>;
}
