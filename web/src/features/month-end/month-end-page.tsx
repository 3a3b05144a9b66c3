import { IconCalendarCheck } from '@tabler/icons-react';
import { useState } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useWholeList } from '../../api/queries.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { formatMonth, lastMonth, parseMonth } from '../../lib/months.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Money } from '../../ui/money.tsx';
import { MonthPicker } from '../../ui/month-picker.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { draftColumns } from './draft-columns.tsx';
import { blockerOf, FinaliseAll } from './finalise-dialogs.tsx';
import { ClosingOutcome, type Outcome } from './outcome.tsx';
import { totalsByCurrency } from './totals.ts';

type Draft = Schemas['Draft'];

function whyNotAll(open: Draft[] | undefined): string | false {
  if (!open) return 'The drafts have not loaded yet.';
  if (open.length === 0) return 'This month has no draft left to finalise.';
  return open.every(blockerOf) && 'Every draft left has a warning that must be fixed first.';
}

function Summary({ drafts }: { drafts: Draft[] }) {
  const open = drafts.filter(({ invoice }) => !invoice);
  const warned = open.filter(({ warnings }) => warnings.length > 0);
  return (
    <Stats>
      <Stat
        label="To finalise"
        value={formatCount(open.length)}
        note={`${formatCount(warned.length)} with warnings`}
      />
      <Stat
        label="Finalised"
        value={formatCount(drafts.length - open.length)}
        note={`Of ${plural(drafts.length, 'tenant')}`}
      />
      {totalsByCurrency(drafts).map(({ currency, count, total }) => (
        <Stat
          key={currency}
          label={`Total in ${currency}`}
          value={<Money amount={total} currency={currency} />}
          note={`${plural(count, 'tenant')}, with tax`}
        />
      ))}
    </Stats>
  );
}

export default function MonthEndPage() {
  const [url, update] = useUrlState();
  const asked = parseMonth(url.month);
  const month = asked && asked < lastMonth() ? asked : lastMonth();
  // The whole list, so that the confirmation's totals cover all that it will finalise.
  const drafts = useWholeList('/drafts', { query: { month } });
  const open = drafts.data?.filter(({ invoice }) => !invoice);
  const [outcome, setOutcome] = useState<Outcome>();

  return (
    <Page
      title="Month end"
      description="A draft follows the data until you finalise it. Months are in UTC."
      actions={
        <>
          <MonthPicker
            value={month}
            latest={lastMonth()}
            onChange={(next) => update({ month: next })}
          />
          <DialogButton
            variant="filled"
            disabledBecause={whyNotAll(open)}
            dialog={(close) => (
              <FinaliseAll drafts={open ?? []} month={month} onDone={setOutcome} onClose={close} />
            )}
          >
            Finalise all
          </DialogButton>
        </>
      }
    >
      {outcome?.month === month && (
        <ClosingOutcome outcome={outcome} onClose={() => setOutcome(undefined)} />
      )}
      {drafts.data && drafts.data.length > 0 && <Summary drafts={drafts.data} />}
      <Panel flush>
        <DataTable
          label="Drafts"
          source={drafts}
          columns={draftColumns(month)}
          rowKey={({ tenant }) => tenant}
          empty={
            <Empty icon={IconCalendarCheck} title={`Nothing to bill for ${formatMonth(month)}`}>
              A tenant has a draft here when an ended month holds a charge or a correction.
            </Empty>
          }
        />
      </Panel>
    </Page>
  );
}
