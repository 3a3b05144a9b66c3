import { Group } from '@mantine/core';
import { IconPlus } from '@tabler/icons-react';
import { useTenants, useTiers } from '../../api/directory.ts';
import { useSession } from '../../api/session.ts';
import { flagOf, useUrlState } from '../../lib/url-state.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { FlagFilter, SearchFilter, SelectFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { NoMatches } from '../../ui/states.tsx';
import { NewTaskDialog } from './task-dialogs.tsx';
import { TaskTable } from './task-table.tsx';

export default function TasksPage() {
  const { may } = useSession();
  const [{ search, tenant, tier, archived }, update] = useUrlState();
  const tenants = useTenants();
  const tiers = useTiers();
  const noMatches = (
    <NoMatches
      things="tasks"
      onClear={() => update({ search: '', tenant: '', tier: '', archived: '' })}
    />
  );

  return (
    <Page
      title="Tasks"
      description="Each workload, its tier, and where it stands."
      actions={
        may('tasks.write') && (
          <DialogButton
            variant="filled"
            leftSection={<IconPlus size={16} />}
            disabledBecause={
              tenants.options.length === 0 && 'A task belongs to a tenant. Add a tenant first.'
            }
            dialog={(close) => <NewTaskDialog tenant={tenant} onClose={close} />}
          >
            New task
          </DialogButton>
        )
      }
    >
      <Group gap="xs">
        <SearchFilter name="search" label="Search tasks" />
        {may('fleet.read') && (
          <SelectFilter name="tenant" label="Tenant" any="All tenants" options={tenants.options} />
        )}
        <SelectFilter name="tier" label="Tier" any="All tiers" options={tiers.options} />
        <FlagFilter name="archived" label="Archived" />
      </Group>
      <Panel flush>
        <TaskTable
          query={{ search, tenant, tier, archived: flagOf(archived) }}
          empty={(search ?? tenant ?? tier ?? archived) ? noMatches : undefined}
        />
      </Panel>
    </Page>
  );
}
