import { Anchor, Group, Text } from '@mantine/core';
import { type ComponentType, type ReactNode, useState } from 'react';
import type { Schemas } from '../../api/client.ts';
import { type Query, usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { sentenceCase } from '../../lib/format.ts';
import { WrappingCell } from '../../ui/cells.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { TaskName, TenantName } from '../../ui/domain/names.tsx';
import { Bytes, RelativeTime } from '../../ui/figures.tsx';
import { Label, Status, type Tone } from '../../ui/status.tsx';
import {
  ApproveDialog,
  type DecisionProps,
  RejectDialog,
  RestoreDialog,
  RevokeDialog,
  WithdrawDialog,
} from './decision-dialogs.tsx';
import { DetailsDialog } from './program-facts.tsx';
import { isApproved, nameOf, type Program, runningOn } from './words.ts';

const tones: Record<Schemas['ProgramState'], Tone> = {
  uploaded: 'warn',
  approved: 'calm',
  released: 'calm',
  running: 'good',
  superseded: 'neutral',
  rejected: 'bad',
  withdrawn: 'neutral',
  revoked: 'bad',
};

function Summary({ program }: { program: Program }) {
  const [isOpen, setIsOpen] = useState(false);
  const remarks = [
    program.runningCount > 0 && `On ${runningOn(program)}`,
    program.reason && `Answer: ${program.reason}`,
  ].filter((remark) => typeof remark === 'string');

  return (
    <WrappingCell minWidthPx={90}>
      <Group gap="2px 8px">
        <Anchor component="button" type="button" inherit ta="left" onClick={() => setIsOpen(true)}>
          {nameOf(program)}
        </Anchor>
        {program.child !== null && <Label>Child: {program.child}</Label>}
        {program.current && <Label>Current</Label>}
      </Group>
      {remarks.map((remark) => (
        <Text key={remark} size="xs" c="dimmed">
          {remark}
        </Text>
      ))}
      {isOpen && <DetailsDialog program={program} onClose={() => setIsOpen(false)} />}
    </WrappingCell>
  );
}

function Actions({ program }: { program: Program }) {
  const { may, tenant } = useSession();
  const isWaiting = program.state === 'uploaded';
  const mayDecide = may('tasks.write');
  const mayChange = mayDecide && isApproved(program);
  const dialogs: Record<string, ComponentType<DecisionProps>> = {
    ...(isWaiting && tenant && { Withdraw: WithdrawDialog }),
    ...(isWaiting && mayDecide && { Review: ApproveDialog, Reject: RejectDialog }),
    ...(mayChange && !program.current && { Restore: RestoreDialog }),
    ...(mayChange && { Revoke: RevokeDialog }),
  };
  return Object.entries(dialogs).map(([label, Opened]) => (
    <DialogButton
      key={label}
      size="compact-xs"
      dialog={(close) => <Opened program={program} onClose={close} />}
    >
      {label}
    </DialogButton>
  ));
}

interface ProgramTableProps {
  label: string;
  query: Query<'/programs'>;
  empty: ReactNode;
  /** For half a page's width. */
  brief?: boolean;
}

export function ProgramTable({ label, query, empty, brief = false }: ProgramTableProps) {
  const { tenant } = useSession();
  const programs = usePagedList('/programs', { query });

  const columns: Column<Program>[] = [
    { header: 'Program', width: '26%', cell: (program) => <Summary program={program} /> },
    {
      header: 'Task',
      width: '16%',
      secondary: true,
      hidden: Boolean(query.task),
      cell: ({ task }) => <TaskName id={task} />,
    },
    {
      header: 'Tenant',
      width: '16%',
      secondary: true,
      hidden: brief || Boolean(tenant ?? query.task),
      cell: (program) => <TenantName id={program.tenant} />,
    },
    {
      header: 'State',
      hidden: brief,
      width: '10%',
      cell: ({ state }) => <Status tone={tones[state]}>{sentenceCase(state)}</Status>,
    },
    {
      header: 'Uploaded',
      width: '10%',
      secondary: true,
      cell: ({ uploadedAt }) => <RelativeTime at={uploadedAt} />,
    },
    {
      header: 'Code',
      hidden: brief,
      width: '8%',
      kind: 'figure',
      secondary: true,
      cell: ({ codeBytes }) => <Bytes value={codeBytes} />,
    },
    { header: 'Actions', kind: 'actions', cell: (program) => <Actions program={program} /> },
  ];

  return (
    <DataTable
      label={label}
      source={programs}
      columns={columns}
      rowKey={({ id }) => id}
      empty={empty}
    />
  );
}
