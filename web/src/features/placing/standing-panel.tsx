import { Group } from '@mantine/core';
import { IconPin } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { useFleets } from '../../api/directory.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { TaskName, TenantName } from '../../ui/domain/names.tsx';
import { Count } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import {
  EndStandingDialog,
  GapsDialog,
  NewStandingDialog,
  type StandingScope,
} from './standing-dialogs.tsx';

type Standing = Schemas['StandingPlacement'];

function Target({ standing: { fleet, tag } }: { standing: Standing }) {
  const fleets = useFleets();
  return (
    <Link to="/devices" search={{ fleet: fleet ?? undefined, tag: tag ?? undefined }}>
      {fleet === null ? `Tagged ${tag ?? ''}` : fleets.nameOf(fleet)}
    </Link>
  );
}

function Coverage({ standing }: { standing: Standing }) {
  const { waiting, refused, removed } = standing;
  if (waiting + refused + removed === 0) return <Status tone="good">Complete</Status>;
  return (
    <Group gap={6} wrap="nowrap">
      {refused > 0 && <Status tone="bad">{formatCount(refused)} refused</Status>}
      {waiting > 0 && <Status tone="warn">{formatCount(waiting)} waiting</Status>}
      {removed > 0 && <Status tone="neutral">{formatCount(removed)} removed</Status>}
      <DialogButton
        size="compact-xs"
        dialog={(close) => <GapsDialog standing={standing} onClose={close} />}
      >
        See why
      </DialogButton>
    </Group>
  );
}

export function StandingPanel({
  of,
  disabledBecause,
}: {
  of: StandingScope;
  disabledBecause?: string | null;
}) {
  const mayChange = useSession().may('tasks.write');
  const source = usePagedList('/standing-placements', { query: { ...of, limit: 10 } });
  const isOfTask = of.task !== undefined;

  const columns: Column<Standing>[] = [
    { header: 'Task', hidden: isOfTask, cell: ({ task }) => <TaskName id={task} /> },
    {
      header: 'Tenant',
      hidden: isOfTask,
      secondary: true,
      cell: ({ tenant }) => <TenantName id={tenant} />,
    },
    { header: 'Devices', hidden: !isOfTask, cell: (standing) => <Target standing={standing} /> },
    { header: 'Coverage', cell: (standing) => <Coverage standing={standing} /> },
    { header: 'Placed', kind: 'figure', cell: ({ placed }) => <Count value={placed} /> },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !mayChange,
      cell: (standing) => (
        <DialogButton
          size="compact-xs"
          dialog={(close) => <EndStandingDialog standing={standing} onClose={close} />}
        >
          End
        </DialogButton>
      ),
    },
  ];

  const add = mayChange && (
    <DialogButton
      size="xs"
      disabledBecause={disabledBecause}
      dialog={(close) => <NewStandingDialog of={of} onClose={close} />}
    >
      New standing placement
    </DialogButton>
  );
  return (
    <Panel title="Standing placements" flush actions={add}>
      <DataTable
        label="Tasks kept on a fleet or a tag"
        source={source}
        columns={columns}
        rowKey={({ id }) => id}
        empty={
          <Empty icon={IconPin} title="No standing placements">
            One puts a task on a whole fleet or tag, and on devices that join it later.
          </Empty>
        }
      />
    </Panel>
  );
}
