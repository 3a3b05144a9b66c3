import { useParams } from '@tanstack/react-router';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { useRange } from '../../lib/use-range.ts';
import { Found } from '../../ui/dead-ends.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { ArchiveButton, ArchivedNotice } from '../../ui/domain/archive-button.tsx';
import { BanButton } from '../../ui/domain/ban-dialog.tsx';
import { BansInForce } from '../../ui/domain/ban-table.tsx';
import { CpuUsedStat } from '../../ui/domain/cpu-used-stat.tsx';
import { TenantName, TierName } from '../../ui/domain/names.tsx';
import { PlacementsPanel } from '../../ui/domain/placements-panel.tsx';
import { PlaceDialog } from '../../ui/domain/placements.tsx';
import { UsageChart } from '../../ui/domain/usage-chart.tsx';
import { Bytes, Count, Time } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Columns, Facts, Panel } from '../../ui/panel.tsx';
import { RangePicker } from '../../ui/range-picker.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { EditTaskDialog } from './task-dialogs.tsx';
import { TaskState } from './task-table.tsx';

type Task = Schemas['Task'];

export function archivedReason({ archivedAt }: Task): string | null {
  return archivedAt && 'This task is archived. Restore it first.';
}

function TaskActions({ task }: { task: Task }) {
  const params = { path: { id: task.id } };
  return (
    <>
      <DialogButton
        disabledBecause={archivedReason(task)}
        dialog={(close) => <EditTaskDialog task={task} onClose={close} />}
      >
        Edit
      </DialogButton>
      <BanButton
        target={{ task: task.id, tenant: task.tenant }}
        disabledBecause={archivedReason(task)}
      />
      <ArchiveButton
        name={task.id}
        isArchived={task.archivedAt !== null}
        change={(verb) => unwrap(api.POST(`/tasks/{id}/${verb}`, { params }))}
        archiving={`It will be removed from ${plural(task.deviceCount, 'device')}, and its secrets deleted. Usage up to now is kept.`}
        restoring="It can be placed again. Its earlier placements do not come back."
      />
    </>
  );
}

function TaskView({ task, children }: { task: Task; children: ReactNode }) {
  const mayChange = useSession().may('tasks.write');
  const range = useRange('30d');
  const of = { task: task.id };
  const usage = useApi('/usage', { query: { ...range.query, ...of, groupBy: 'tier' } });

  return (
    <Page
      title={task.id}
      parent={{ label: 'Tasks', to: '/tasks' }}
      badges={<TaskState task={task} />}
      actions={
        <>
          <RangePicker range={range} />
          {mayChange && <TaskActions task={task} />}
        </>
      }
    >
      <ArchivedNotice at={task.archivedAt} />
      <BansInForce of={of} />
      <Stats>
        <CpuUsedStat ticks={usage.data?.total.ticks} error={usage.error} />
        <Stat
          label="Devices"
          value={<Count value={task.deviceCount} />}
          note={`Banned on ${task.bannedCount || 'none'}`}
        />
      </Stats>
      <Columns
        main={<UsageChart range={range} groupBy="tier" of={of} />}
        side={
          <Panel title="Details">
            <Facts
              facts={{
                Tenant: <TenantName id={task.tenant} />,
                Tier: <TierName id={task.tier} />,
                Stack: <Bytes value={task.stackBytes} />,
                Memory: <Bytes value={task.memoryBytes} />,
                Code: <Bytes value={task.codeBytes} />,
                Added: <Time at={task.createdAt} />,
              }}
            />
          </Panel>
        }
      />
      {children}
      <PlacementsPanel
        of={of}
        actions={
          mayChange && (
            <DialogButton
              size="xs"
              disabledBecause={archivedReason(task)}
              dialog={(close) => <PlaceDialog task={task.id} onClose={close} />}
            >
              Place on a device
            </DialogButton>
          )
        }
      />
    </Page>
  );
}

/** `panels` are other features' panels, which go above the placements. */
export function TaskPage({ panels }: { panels: (task: Task) => ReactNode }) {
  const { id } = useParams({ from: '/shell/tasks/$id' });
  const source = useApi('/tasks/{id}', { path: { id } });
  return <Found source={source}>{(task) => <TaskView task={task}>{panels(task)}</TaskView>}</Found>;
}
