import { IconBan } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { type Query, usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { TwoLines } from '../cells.tsx';
import { type Column, DataTable } from '../data-table.tsx';
import { ConfirmButton } from '../dialogs.tsx';
import { RelativeTime } from '../figures.tsx';
import { Panel } from '../panel.tsx';
import { Empty } from '../states.tsx';
import { BanState } from './ban-state.tsx';
import { banCauses, reachOf, subjectOf } from './ban-words.ts';
import { DeviceName, TaskName, TenantName } from './names.tsx';

type Ban = Schemas['Ban'];

const BANS_PER_PAGE = 10;

function LiftButton({ ban }: { ban: Ban }) {
  const what = `the ban on ${subjectOf(ban)} ${reachOf(ban)}`;

  async function lift(): Promise<string> {
    await unwrap(api.POST('/bans/{id}/lift', { params: { path: { id: ban.id } } }));
    return `Lifted ${what}.`;
  }

  return (
    <ConfirmButton
      label="Lift"
      size="compact-xs"
      disabledBecause={
        ban.cause === 'budget' && 'It ends when the budget rises or the month turns.'
      }
      title={`Lift ${what}?`}
      confirmLabel="Lift ban"
      danger={false}
      action={lift}
    >
      It runs and is billed again once each device hears of this, unless another ban covers it.
    </ConfirmButton>
  );
}

function Ending({ ban: { liftedAt, liftedBy, expiresAt, cause } }: { ban: Ban }) {
  if (liftedAt) {
    return (
      <>
        Ended <RelativeTime at={liftedAt} />
        {liftedBy && ` by ${liftedBy}`}
      </>
    );
  }
  if (!expiresAt) return cause === 'budget' ? 'Until the budget allows' : 'Until lifted';
  return (
    <>
      Ends <RelativeTime at={expiresAt} />
    </>
  );
}

function Scope({ ban }: { ban: Ban }) {
  return (
    <>
      {ban.task ? <TaskName id={ban.task} /> : `Every task of ${ban.tenantName}`}{' '}
      {ban.device ? (
        <>
          on <DeviceName id={ban.device} />
        </>
      ) : (
        reachOf(ban)
      )}
    </>
  );
}

interface BanTableProps {
  label: string;
  query: Query<'/bans'>;
  /** Without the tenant and the author, for a narrow panel. */
  compact?: boolean;
  empty?: ReactNode;
}

const noBans = (
  <Empty icon={IconBan} title="No bans in force">
    No task is stopped by an operator or a budget.
  </Empty>
);

export function BanTable({ label, query, compact, empty = noBans }: BanTableProps) {
  const { may } = useSession();
  const bans = usePagedList('/bans', { query: { limit: BANS_PER_PAGE, ...query } });

  const columns: Column<Ban>[] = [
    {
      header: 'Ban',
      cell: (ban) => (
        <TwoLines first={<Scope ban={ban} />} second={`${banCauses[ban.cause]}: ${ban.reason}`} />
      ),
    },
    {
      header: 'Tenant',
      secondary: true,
      hidden: compact === true || !may('fleet.read'),
      cell: ({ tenant }) => <TenantName id={tenant} />,
    },
    {
      header: 'State',
      width: '24%',
      cell: (ban) => <TwoLines first={<BanState ban={ban} />} second={<Ending ban={ban} />} />,
    },
    {
      header: 'Began',
      secondary: true,
      hidden: compact,
      cell: ({ createdAt, createdBy }) => (
        <TwoLines first={<RelativeTime at={createdAt} />} second={createdBy} />
      ),
    },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !may('fleet.write'),
      cell: (ban) => !ban.liftedAt && <LiftButton ban={ban} />,
    },
  ];
  return (
    <DataTable
      label={label}
      source={bans}
      columns={columns}
      rowKey={({ id }) => id}
      empty={empty}
    />
  );
}

/** For the page of a device, task or tenant. It takes no room while nothing is banned. */
export function BansInForce({ of }: { of: Pick<Query<'/bans'>, 'device' | 'task' | 'tenant'> }) {
  const query = { ...of, inForce: 'true', limit: BANS_PER_PAGE } as const;
  const { data, error } = usePagedList('/bans', { query });
  if (!data?.length && !error) return null;
  return (
    <Panel title="Bans in force" flush>
      <BanTable label="Bans in force" query={query} />
    </Panel>
  );
}
