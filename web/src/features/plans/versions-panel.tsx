import { Link } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { formatMonth } from '../../lib/months.ts';
import { ActionButton, ButtonLink } from '../../ui/buttons.tsx';
import { type Column, Table } from '../../ui/data-table.tsx';
import { ConfirmButton } from '../../ui/dialogs.tsx';
import { Panel } from '../../ui/panel.tsx';
import { PeriodState } from './period-state.tsx';
import { describePeriod, type Period, THE_START, whyFrozen } from './periods.ts';

type Plan = Schemas['PlanDetail'];

function VersionActions({ plan, from }: Period & { plan: Plan }) {
  const { id, name, lastInvoicedMonth } = plan;
  const frozen = whyFrozen(from, lastInvoicedMonth);

  async function remove(): Promise<string> {
    const params = { path: { id, month: from } };
    await unwrap(api.DELETE('/plans/{id}/versions/{month}', { params }));
    return `Removed the version from ${formatMonth(from)}.`;
  }

  return (
    <>
      {frozen ? (
        <ActionButton size="compact-xs" disabledBecause={frozen}>
          Edit
        </ActionButton>
      ) : (
        <ButtonLink size="compact-xs" to="/plans/$id/edit" params={{ id }} search={{ from }}>
          Edit
        </ButtonLink>
      )}
      <ConfirmButton
        label="Remove"
        size="compact-xs"
        disabledBecause={
          from === THE_START ? 'The first version stays, so that every month has prices.' : frozen
        }
        title={`Remove the ${formatMonth(from)} version of ${name}?`}
        confirmLabel="Remove version"
        action={remove}
      >
        The version before it prices its months instead, for every tenant on the plan.
      </ConfirmButton>
    </>
  );
}

export function VersionsPanel({ plan, shown }: { plan: Plan; shown: string }) {
  const { id, versions } = plan;
  const columns: Column<Period>[] = [
    {
      header: 'Months',
      cell: ({ from }) =>
        from === shown ? (
          <b>{describePeriod(from, versions)}</b>
        ) : (
          <Link to="/plans/$id" params={{ id }} search={{ version: from }} replace>
            {describePeriod(from, versions)}
          </Link>
        ),
    },
    { header: 'State', cell: ({ from }) => <PeriodState from={from} periods={versions} /> },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !useSession().may('prices.write'),
      cell: ({ from }) => <VersionActions plan={plan} from={from} />,
    },
  ];
  return (
    <Panel title="Versions" flush>
      <Table
        label="Versions"
        rows={versions.toReversed()}
        columns={columns}
        rowKey={({ from }) => from}
        maxHeight={280}
      />
    </Panel>
  );
}
