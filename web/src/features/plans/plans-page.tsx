import { Group } from '@mantine/core';
import { IconPlus, IconTag } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatMonth } from '../../lib/months.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { Count, Muted } from '../../ui/figures.tsx';
import { SearchFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { Label } from '../../ui/status.tsx';
import { visibilityOf } from './plan-fields.tsx';

export default function PlansPage() {
  const { may, tenant } = useSession();
  const [{ search }, update] = useUrlState();
  const plans = usePagedList('/plans', { query: { search } });

  const columns: Column<Schemas['Plan']>[] = [
    {
      header: 'Plan',
      cell: ({ id, name, isDefault }) => (
        <Group gap="xs" wrap="nowrap">
          <Link to="/plans/$id" params={{ id }}>
            {name}
          </Link>
          {isDefault && <Label>Default</Label>}
        </Group>
      ),
    },
    { header: 'Id', secondary: true, cell: ({ id }) => <Muted>{id}</Muted> },
    { header: 'Currency', cell: ({ currency }) => currency },
    { header: 'Visible to', secondary: true, hidden: Boolean(tenant), cell: visibilityOf },
    {
      header: 'Last invoiced',
      secondary: true,
      cell: ({ lastInvoicedMonth: month }) => (month ? formatMonth(month) : <Muted>Never</Muted>),
    },
    {
      header: 'Tenants',
      kind: 'figure',
      hidden: Boolean(tenant),
      cell: ({ tenantCount }) => <Count value={tenantCount ?? 0} />,
    },
  ];

  return (
    <Page
      title="Plans"
      description="The prices of CPU time and reservations. A tenant is on one plan each month."
      actions={
        may('prices.write') && (
          <ButtonLink to="/plans/editor/new" variant="filled" leftSection={<IconPlus size={16} />}>
            New plan
          </ButtonLink>
        )
      }
    >
      <SearchFilter name="search" label="Search id or name" />
      <Panel flush>
        <DataTable
          label="Plans"
          source={plans}
          columns={columns}
          rowKey={({ id }) => id}
          empty={
            search ? (
              <NoMatches things="plans" onClear={() => update({ search: undefined })} />
            ) : (
              <Empty icon={IconTag} title="No plans on this page" />
            )
          }
        />
      </Panel>
    </Page>
  );
}
