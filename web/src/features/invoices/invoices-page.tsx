import { Group } from '@mantine/core';
import { IconFileInvoice } from '@tabler/icons-react';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useTenants } from '../../api/directory.ts';
import { type Query, useApi, usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { addMonths, formatMonth, lastMonth, parseMonth } from '../../lib/months.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { ExportButton } from '../../ui/buttons.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { Muted } from '../../ui/figures.tsx';
import { optionsOf, SearchFilter, SelectFilter } from '../../ui/filters.tsx';
import { Money } from '../../ui/money.tsx';
import { Page } from '../../ui/page.tsx';
import { FailedPanel, Panel } from '../../ui/panel.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { OpenDisputes } from './disputes.tsx';
import { Day, InvoiceLink, InvoiceState, isOwed, kinds, states } from './invoice-state.tsx';

const MONTHS_LISTED = 24;

function Receivables() {
  const { data, error, refetch } = useApi('/receivables', {});
  if (error && !data) return <FailedPanel title="Receivables" error={error} retry={refetch} />;
  const currencies = data?.currencies ?? [];
  if (currencies.length === 0) return null;
  return (
    <Stats>
      {currencies.flatMap(({ currency, open, openCount, overdue, overdueCount }) => [
        <Stat
          key={`open ${currency}`}
          label={`Open in ${currency}`}
          value={<Money amount={open} currency={currency} />}
          note={plural(openCount, 'invoice')}
        />,
        <Stat
          key={`overdue ${currency}`}
          label={`Overdue in ${currency}`}
          value={<Money amount={overdue} currency={currency} />}
          note={plural(overdueCount, 'invoice')}
        />,
      ])}
    </Stats>
  );
}

function Filters({ isSeller }: { isSeller: boolean }) {
  const tenants = useTenants().all.map(({ id, name }) => ({ value: id, label: name }));
  const months = Array.from({ length: MONTHS_LISTED }, (_, back) => addMonths(lastMonth(), -back));
  return (
    <Group gap="xs">
      <SearchFilter name="search" label="Search by number" width={175} />
      {isSeller && (
        <SelectFilter name="tenant" label="Tenant" any="All tenants" options={tenants} />
      )}
      <SelectFilter
        name="month"
        label="Month"
        any="All months"
        width={155}
        options={months.map((month) => ({ value: month, label: formatMonth(month) }))}
      />
      <SelectFilter
        name="state"
        label="State"
        any="Any state"
        options={Object.entries(states).map(([value, { label }]) => ({ value, label }))}
      />
      <SelectFilter name="kind" label="Kind" any="Any kind" options={optionsOf(kinds)} />
    </Group>
  );
}

function Exports({ tenant, month }: Pick<Query<'/invoices'>, 'tenant' | 'month'>) {
  const params = { query: { tenant, from: month, to: month } };
  const stem = ['invoices', tenant, month].filter(Boolean).join('-');
  const fetcher = (path: '/invoices.csv' | '/invoices/focus.csv') => () =>
    unwrap(api.GET(path, { params, parseAs: 'blob' }));
  return (
    <>
      <ExportButton fileName={`${stem}.csv`} fetchFile={fetcher('/invoices.csv')} />
      <ExportButton
        label="Export FOCUS"
        fileName={`${stem}-focus.csv`}
        fetchFile={fetcher('/invoices/focus.csv')}
      />
    </>
  );
}

function columnsFor(isSeller: boolean): Column<Schemas['InvoiceSummary']>[] {
  return [
    { header: 'Number', cell: (invoice) => <InvoiceLink invoice={invoice} /> },
    {
      header: 'Tenant',
      secondary: true,
      hidden: !isSeller,
      cell: ({ tenant }) => <TenantName id={tenant} />,
    },
    { header: 'Month', secondary: true, cell: ({ month }) => formatMonth(month) },
    { header: 'State', cell: (invoice) => <InvoiceState invoice={invoice} /> },
    {
      header: 'Due',
      secondary: true,
      cell: ({ dueOn, state }) => (dueOn && state !== 'void' ? <Day on={dueOn} /> : <Muted />),
    },
    {
      header: 'Total',
      kind: 'figure',
      cell: ({ total, currency }) => <Money amount={total} currency={currency} />,
    },
    {
      header: 'To pay',
      kind: 'figure',
      secondary: true,
      cell: (invoice) =>
        isOwed(invoice) ? (
          <Money amount={invoice.balance} currency={invoice.currency} />
        ) : (
          <Muted />
        ),
    },
  ];
}

export default function InvoicesPage() {
  const isSeller = useSession().may('invoices.manage');
  const [url, update] = useUrlState();
  const query = {
    search: url.search,
    tenant: url.tenant,
    month: parseMonth(url.month),
    state: keyOf(states, url.state),
    kind: keyOf(kinds, url.kind),
  };
  const invoices = usePagedList('/invoices', { query });

  const clear = () => update(Object.fromEntries(Object.keys(query).map((key) => [key, undefined])));
  const empty = Object.values(query).some(Boolean) ? (
    <NoMatches things="invoices" onClear={clear} />
  ) : (
    <Empty icon={IconFileInvoice} title="No invoices yet">
      A month's bill becomes an invoice once the month has ended and the bill is finalised.
    </Empty>
  );

  return (
    <Page
      title="Invoices"
      description={`Invoices and credit notes. An export follows only the chosen ${isSeller ? 'tenant and month' : 'month'}.`}
      actions={<Exports tenant={query.tenant} month={query.month} />}
    >
      {isSeller && <Receivables />}
      {isSeller && <OpenDisputes />}
      <Filters isSeller={isSeller} />
      <Panel flush>
        <DataTable
          label="Invoices"
          source={invoices}
          columns={columnsFor(isSeller)}
          rowKey={({ id }) => id}
          empty={empty}
        />
      </Panel>
    </Page>
  );
}
