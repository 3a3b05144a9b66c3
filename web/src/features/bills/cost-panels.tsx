import { Group, Progress, Stack, Text } from '@mantine/core';
import { IconReceipt } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { formatShare, percentOf, sum } from '../../lib/format.ts';
import { isZero, scaled, sumAmounts } from '../../lib/money.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { TaskName, TierName } from '../../ui/domain/names.tsx';
import { Muted, Ticks } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';

type Costs = Schemas['Costs'];
type TaskCost = Costs['tasks'][number];

const TASK_TABLE_HEIGHT = 440;

function dearestFirst<Row extends { amount: string }>(rows: Row[]): Row[] {
  return rows.toSorted((a, b) => Number(scaled(b.amount) - scaled(a.amount)));
}

function OtherCharges({ costs }: { costs: Costs }) {
  if (isZero(costs.other)) return null;
  return (
    <div style={{ borderTop: '1px solid var(--line)' }}>
      <PanelRow>
        <Group justify="space-between" wrap="nowrap">
          <Muted>The plan's fees, minimum and maximum</Muted>
          <Money amount={costs.other} currency={costs.currency} />
        </Group>
      </PanelRow>
    </div>
  );
}

export function CostByTask({ costs }: { costs: Costs }) {
  const money = (amount: string) => <Money amount={amount} currency={costs.currency} />;
  const detail = { kind: 'figure', secondary: true } as const;
  const columns: Column<TaskCost>[] = [
    { header: 'Task', cell: ({ task }) => <TaskName id={task} /> },
    {
      ...detail,
      header: 'Preempted',
      cell: ({ ticks, preemptedTicks }) =>
        ticks === '0' ? <Muted /> : formatShare(preemptedTicks, ticks),
    },
    {
      ...detail,
      header: 'CPU',
      cell: ({ tiers }) =>
        tiers.length === 0 ? <Muted /> : money(sumAmounts(tiers.map(({ amount }) => amount))),
    },
    { ...detail, header: 'Reservations', cell: ({ reservations }) => money(reservations) },
    { header: 'Cost', kind: 'figure', cell: ({ amount }) => <b>{money(amount)}</b> },
  ];

  return (
    <Panel title="Cost by task" description="This month, before tax" flush>
      {costs.tasks.length === 0 ? (
        <Empty icon={IconReceipt} title="No task has cost anything this month" />
      ) : (
        <Table
          label="Cost by task"
          rows={dearestFirst(costs.tasks)}
          columns={columns}
          rowKey={({ task }) => task}
          maxHeight={TASK_TABLE_HEIGHT}
        />
      )}
      <OtherCharges costs={costs} />
    </Panel>
  );
}

function tierTotals({ tasks }: Costs) {
  const uses = tasks.flatMap(({ tiers }) => tiers);
  return [...new Set(uses.map(({ tier }) => tier))].map((tier) => {
    const onTier = uses.filter((use) => use.tier === tier);
    return {
      tier,
      ticks: sum(onTier.map(({ ticks }) => ticks)),
      amount: sumAmounts(onTier.map(({ amount }) => amount)),
    };
  });
}

export function CostByTier({ costs }: { costs: Costs }) {
  const rows = dearestFirst(tierTotals(costs));
  if (rows.length === 0) return null;
  return (
    <Panel title="CPU cost by tier" description="This month, before tax" flush>
      <Table
        label="CPU cost by tier"
        rows={rows}
        rowKey={({ tier }) => tier}
        columns={[
          { header: 'Tier', cell: ({ tier }) => <TierName id={tier} /> },
          { header: 'CPU time', kind: 'figure', cell: ({ ticks }) => <Ticks value={ticks} /> },
          {
            header: 'Cost',
            kind: 'figure',
            cell: ({ amount }) => <Money amount={amount} currency={costs.currency} />,
          },
        ]}
      />
    </Panel>
  );
}

export function Preemption({ costs: { tasks } }: { costs: Costs }) {
  const ticks = sum(tasks.map((task) => task.ticks));
  const preempted = sum(tasks.map((task) => task.preemptedTicks));
  if (ticks === 0n) return null;
  const [worst] = tasks.toSorted((a, b) =>
    Number(BigInt(b.preemptedTicks) - BigInt(a.preemptedTicks)),
  );

  return (
    <Panel title="Preempted turns">
      <Stack gap="xs">
        <Text size="sm">
          <Ticks value={preempted} />, or <b>{formatShare(preempted, ticks)}</b> of this month's CPU
          time, went to turns that ran until the scheduler ended them.
        </Text>
        <Progress.Root size={8} aria-hidden>
          <Progress.Section value={percentOf(preempted, ticks)} />
        </Progress.Root>
        <Text size="sm" c="dimmed">
          Every tick of a turn is charged, so a task that yields sooner costs less.
          {worst && preempted > 0n && (
            <>
              {' '}
              Start with <TaskName id={worst.task} />.
            </>
          )}
        </Text>
      </Stack>
    </Panel>
  );
}
