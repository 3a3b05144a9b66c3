import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { type Query, usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural, sentenceCase } from '../../lib/format.ts';
import { WrappingCell } from '../../ui/cells.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { TaskName, TenantName } from '../../ui/domain/names.tsx';
import { RelativeTime } from '../../ui/figures.tsx';
import { Status, type Tone } from '../../ui/status.tsx';
import { ApproveDialog, DeclineDialog, WithdrawDialog } from './answer-dialogs.tsx';
import { type TenantRequest, wishOf } from './words.ts';

const tones: Record<Schemas['RequestState'], Tone> = {
  open: 'warn',
  approved: 'good',
  declined: 'bad',
  withdrawn: 'neutral',
};

function Summary({ request }: { request: TenantRequest }) {
  const { task, note, placed, reason } = request;
  const remarks = [
    note && `Note: ${note}`,
    placed !== null && `Placed on ${plural(placed, 'device')}.`,
    reason && `Answer: ${reason}`,
  ].filter((remark) => typeof remark === 'string');

  return (
    <WrappingCell>
      <TaskName id={task} /> {wishOf(request)}
      {remarks.map((remark) => (
        <Text key={remark} size="xs" c="dimmed">
          {remark}
        </Text>
      ))}
    </WrappingCell>
  );
}

function Actions({ request }: { request: TenantRequest }) {
  const { may, tenant } = useSession();
  const dialogs = {
    ...(tenant && { Withdraw: WithdrawDialog }),
    ...(may('tasks.write') && { Approve: ApproveDialog, Decline: DeclineDialog }),
  };
  return Object.entries(dialogs).map(([label, Opened]) => (
    <DialogButton
      key={label}
      size="compact-xs"
      dialog={(close) => <Opened request={request} onClose={close} />}
    >
      {label}
    </DialogButton>
  ));
}

interface RequestTableProps {
  label: string;
  query: Query<'/requests'>;
  empty: ReactNode;
}

export function RequestTable({ label, query, empty }: RequestTableProps) {
  const { tenant } = useSession();
  const requests = usePagedList('/requests', { query });

  const columns: Column<TenantRequest>[] = [
    { header: 'Request', width: '50%', cell: (request) => <Summary request={request} /> },
    {
      header: 'Tenant',
      secondary: true,
      hidden: Boolean(tenant ?? query.task),
      cell: (request) => <TenantName id={request.tenant} />,
    },
    { header: 'Asked', secondary: true, cell: ({ createdAt }) => <RelativeTime at={createdAt} /> },
    {
      header: 'State',
      hidden: query.state === 'open',
      cell: ({ state }) => <Status tone={tones[state]}>{sentenceCase(state)}</Status>,
    },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: query.state === 'closed',
      cell: (request) => request.state === 'open' && <Actions request={request} />,
    },
  ];

  return (
    <DataTable
      label={label}
      source={requests}
      columns={columns}
      rowKey={({ id }) => id}
      empty={empty}
    />
  );
}
