import { Code, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { type Query, usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { WrappingCell } from '../../ui/cells.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { abilityOf, type Grant, GrantStatus } from '../../ui/domain/grant-words.tsx';
import { TaskName, TenantName } from '../../ui/domain/names.tsx';
import { RelativeTime } from '../../ui/figures.tsx';
import { GrantDialog, LABELS, type Verb } from './grant-dialogs.tsx';

const OPERATOR_VERBS: Record<Grant['state'], Verb[]> = {
  requested: ['approve', 'refuse'],
  awaiting_peer: ['refuse'],
  declined: ['refuse'],
  approved: ['revoke'],
  refused: ['approve'],
  revoked: ['approve'],
  withdrawn: ['approve'],
};

const PEER_VERBS: Partial<Record<Grant['state'], Verb[]>> = {
  awaiting_peer: ['agree', 'decline'],
  declined: ['agree'],
  approved: ['withdraw'],
};

function Actions({ grant }: { grant: Grant }) {
  const { may, tenant } = useSession();
  const verbs = [
    ...(may('tasks.write') ? OPERATOR_VERBS[grant.state] : []),
    ...(tenant?.id === grant.peerTenant ? (PEER_VERBS[grant.state] ?? []) : []),
  ];
  return (
    <Group gap={4} justify="flex-end" py={4}>
      {verbs.map((verb) => (
        <DialogButton
          key={verb}
          size="compact-xs"
          dialog={(close) => <GrantDialog verb={verb} grant={grant} onClose={close} />}
        >
          {LABELS[verb]}
        </DialogButton>
      ))}
    </Group>
  );
}

function Summary({ grant, namesTask }: { grant: Grant; namesTask: boolean }) {
  const { task, need, state, inForce, reason, peerTenant } = grant;
  const { tenant } = useSession();
  const isOthers = Boolean(tenant) && tenant?.id !== grant.tenant;
  const remarks = [
    `To ${abilityOf(need)}.`,
    !tenant && need.startsWith('peer:') && peerTenant === null && 'There is no such task.',
    state === 'approved' && !inForce && 'No current program declares it.',
    (state === 'refused' || state === 'revoked') && reason && `Reason: ${reason}`,
  ].filter((remark) => typeof remark === 'string');

  return (
    <WrappingCell>
      <Code>{need}</Code>
      {namesTask && (
        <> for {isOthers ? `${task}, of ${grant.tenantName}` : <TaskName id={task} />}</>
      )}
      <Text size="xs" c="dimmed">
        {remarks.join(' ')}
      </Text>
    </WrappingCell>
  );
}

interface GrantTableProps {
  label: string;
  query: Query<'/grants'>;
  empty: ReactNode;
}

export function GrantTable({ label, query, empty }: GrantTableProps) {
  const { tenant } = useSession();
  const grants = usePagedList('/grants', { query });

  const columns: Column<Grant>[] = [
    {
      header: 'Need',
      width: '50%',
      cell: (grant) => <Summary grant={grant} namesTask={!query.task} />,
    },
    {
      header: 'Tenant',
      secondary: true,
      hidden: Boolean(tenant ?? query.task),
      cell: (grant) => <TenantName id={grant.tenant} />,
    },
    { header: 'Asked', secondary: true, cell: (grant) => <RelativeTime at={grant.requestedAt} /> },
    {
      header: 'State',
      hidden: query.state === 'requested' || query.state === 'awaiting_peer',
      cell: (grant) => <GrantStatus grant={grant} />,
    },
    { header: 'Actions', kind: 'actions', cell: (grant) => <Actions grant={grant} /> },
  ];

  return (
    <DataTable
      label={label}
      source={grants}
      columns={columns}
      rowKey={({ id }) => id}
      empty={empty}
    />
  );
}
