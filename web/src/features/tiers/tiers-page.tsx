import { Stack } from '@mantine/core';
import { IconPlus, IconStairs } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { priceInWords } from '../../lib/price-words.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Count, Muted } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { EditTierDialog, kindLabels, NewTierDialog } from './tier-dialogs.tsx';

type Tier = Schemas['Tier'];

const MAX_PLANS_SHOWN = 4;

function claimOf({ weight, budgetMs, periodMs }: Tier): string {
  if (budgetMs === null || periodMs === null) return `Weight ${formatCount(weight)}`;
  return `${formatCount(budgetMs)} ms in ${formatCount(periodMs)}`;
}

function priceInBrief(price: Schemas['Price'], currency: string): string {
  const [first = '', ...later] = priceInWords(price, 'tick', currency);
  return later.length === 0 ? first : `${first}, and ${plural(later.length, 'more band')}`;
}

function Prices({ prices }: Pick<Tier, 'prices'>) {
  if (prices.length === 0) {
    return <Status tone="warn">Cannot be placed until a plan prices it</Status>;
  }
  return (
    <Stack gap={2} py={6} style={{ whiteSpace: 'normal' }}>
      {prices.slice(0, MAX_PLANS_SHOWN).map(({ plan, currency, price }) => (
        <p key={plan.id} style={{ margin: 0 }}>
          <Link to="/plans/$id" params={{ id: plan.id }}>
            {plan.name}
          </Link>
          : {priceInBrief(price, currency)}
          {price.freeUnits && <Muted>, after an allowance</Muted>}
        </p>
      ))}
      {prices.length > MAX_PLANS_SHOWN && (
        <Link to="/plans">{prices.length - MAX_PLANS_SHOWN} more</Link>
      )}
    </Stack>
  );
}

export default function TiersPage() {
  const mayChange = useSession().may('fleet.write');
  const tiers = usePagedList('/tiers', {});

  const columns: Column<Tier>[] = [
    { header: 'Tier', cell: ({ name }) => name },
    { header: 'Kind', secondary: true, cell: ({ kind }) => kindLabels[kind] },
    { header: 'CPU', secondary: true, cell: claimOf },
    {
      header: 'Slice',
      kind: 'figure',
      secondary: true,
      cell: ({ sliceMs }) => `${formatCount(sliceMs)} ms`,
    },
    { header: 'Price this month', cell: ({ prices }) => <Prices prices={prices} /> },
    {
      header: 'Tasks',
      kind: 'figure',
      cell: ({ id, taskCount }) => (
        <Link to="/tasks" search={{ tier: id }}>
          <Count value={taskCount} />
        </Link>
      ),
    },
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !mayChange,
      cell: (tier) => (
        <DialogButton
          size="compact-xs"
          dialog={(close) => <EditTierDialog tier={tier} onClose={close} />}
        >
          Edit
        </DialogButton>
      ),
    },
  ];

  return (
    <Page
      title="Tiers"
      description="Deadline budgets run first, shared tiers divide the rest by weight, and spot gets what is left."
      actions={
        mayChange && (
          <DialogButton
            variant="filled"
            leftSection={<IconPlus size={16} />}
            dialog={(close) => <NewTierDialog onClose={close} />}
          >
            New tier
          </DialogButton>
        )
      }
    >
      <Panel flush>
        <DataTable
          label="Tiers"
          source={tiers}
          columns={columns}
          rowKey={({ id }) => id}
          empty={<Empty icon={IconStairs} title="No tiers" />}
        />
      </Panel>
    </Page>
  );
}
