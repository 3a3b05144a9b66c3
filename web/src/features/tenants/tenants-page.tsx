import { Group } from '@mantine/core';
import { IconBuilding, IconPlus } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { flagOf, useUrlState } from '../../lib/url-state.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { useUsageColumn } from '../../ui/domain/usage-column.tsx';
import { Count, Muted, Time } from '../../ui/figures.tsx';
import { FlagFilter, SearchFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { NewTenantDialog } from './tenant-dialogs.tsx';

export default function TenantsPage() {
  const { may } = useSession();
  const [{ search, archived }, update] = useUrlState();
  const tenants = usePagedList('/tenants', { query: { search, archived: flagOf(archived) } });

  const columns: Column<Schemas['Tenant']>[] = [
    { header: 'Tenant', cell: ({ id }) => <TenantName id={id} /> },
    { header: 'Id', secondary: true, cell: ({ id }) => <Muted>{id}</Muted> },
    { header: 'Currency', secondary: true, cell: ({ currency }) => currency },
    { header: 'Added', secondary: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
    { header: 'Tasks', kind: 'figure', cell: ({ taskCount }) => <Count value={taskCount} /> },
    {
      header: 'Devices',
      kind: 'figure',
      secondary: true,
      cell: ({ deviceCount }) => <Count value={deviceCount} />,
    },
    useUsageColumn('tenant'),
  ];

  return (
    <Page
      title="Tenants"
      description="The customers who lease CPU time on your devices."
      actions={
        may('tenants.write') && (
          <DialogButton
            variant="filled"
            leftSection={<IconPlus size={16} />}
            dialog={(close) => <NewTenantDialog onClose={close} />}
          >
            New tenant
          </DialogButton>
        )
      }
    >
      <Group gap="xs">
        <SearchFilter name="search" label="Search tenants" />
        <FlagFilter name="archived" label="Archived" />
      </Group>
      <Panel flush>
        <DataTable
          label="Tenants"
          source={tenants}
          columns={columns}
          rowKey={({ id }) => id}
          empty={
            (search ?? archived) ? (
              <NoMatches things="tenants" onClear={() => update({ search: '', archived: '' })} />
            ) : (
              <Empty icon={IconBuilding} title="No tenants yet">
                Add one for each customer, then give it tasks.
              </Empty>
            )
          }
        />
      </Panel>
    </Page>
  );
}
