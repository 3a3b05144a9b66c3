import { Stack, Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { plural, sum } from '../../lib/format.ts';
import { formatMoney, scaled } from '../../lib/money.ts';
import { formatFraction } from '../../lib/quantities.ts';
import { type Column, Table } from '../data-table.tsx';
import { Count, Muted } from '../figures.tsx';
import { Money } from '../money.tsx';
import { Panel } from '../panel.tsx';
import { Status } from '../status.tsx';
import { TenantName } from './names.tsx';

type Preview = Schemas['ChangePreview'];

const TABLE_HEIGHT = 220;

function rangeOf(fractions: number[]): string {
  const least = formatFraction(Math.min(...fractions));
  const most = formatFraction(Math.max(...fractions));
  return least === most ? least : `${least} to ${most}`;
}

/** A task's share differs with its neighbours, so its rows become one with ranges. */
function byTask(shares: Preview['shares']) {
  return [...new Set(shares.map(({ task }) => task))].map((task) => {
    const own = shares.filter((share) => share.task === task);
    return {
      task,
      deviceCount: sum(own.map(({ deviceCount }) => deviceCount)),
      before: rangeOf(own.map(({ before }) => before)),
      after: rangeOf(own.map(({ after }) => after)),
    };
  });
}

const shareColumns: Column<ReturnType<typeof byTask>[number]>[] = [
  { header: 'Task', cell: ({ task }) => task },
  { header: 'Devices', kind: 'figure', cell: ({ deviceCount }) => <Count value={deviceCount} /> },
  { header: 'Before', kind: 'figure', cell: ({ before }) => before },
  { header: 'After', kind: 'figure', cell: ({ after }) => after },
];

const billColumns: Column<Preview['bills'][number]>[] = [
  { header: 'Tenant', cell: ({ tenant }) => <TenantName id={tenant} /> },
  {
    header: 'Notice',
    cell: ({ notified, change }) =>
      notified ? (
        <span title={change}>
          <Status tone="warn">Will be told</Status>
        </span>
      ) : (
        <Muted />
      ),
  },
  {
    header: 'Before',
    kind: 'figure',
    cell: ({ before, currency }) => <Money amount={before} currency={currency} />,
  },
  {
    header: 'After',
    kind: 'figure',
    cell: ({ after, currency }) => <Money amount={after} currency={currency} />,
  },
  {
    header: 'Change',
    kind: 'figure',
    secondary: true,
    cell: ({ difference, currency }) =>
      (scaled(difference) > 0n ? '+' : '') + formatMoney(difference, currency),
  },
];

function summaryOf({ deviceCount, shares, bills }: Preview): string {
  if (deviceCount === 0) return 'No CPU share or bill changes.';
  const told = bills.filter(({ notified }) => notified).length;
  const sentences = [`This touches tasks on ${plural(deviceCount, 'device')}.`];
  if (shares.length === 0) sentences.push('No CPU share changes.');
  if (bills.length === 0) sentences.push('No estimated bill changes.');
  if (told > 0) sentences.push(`Saving tells ${plural(told, 'tenant')} by mail and on the bill.`);
  return sentences.join(' ');
}

/** The CPU shares and bills that a change would move. */
export function ChangePreview({ preview }: { preview: Preview }) {
  const { shares, bills, assumption } = preview;
  return (
    <Stack gap="sm">
      <Text size="sm" fw={500} role="status">
        {summaryOf(preview)}
      </Text>
      {shares.length > 0 && (
        <Panel
          title="CPU shares"
          description="When every task wants the CPU. A range spans devices with different tasks."
          flush
        >
          <Table
            label="Shares by task"
            rows={byTask(shares)}
            columns={shareColumns}
            rowKey={({ task }) => task}
            maxHeight={TABLE_HEIGHT}
          />
        </Panel>
      )}
      {bills.length > 0 && (
        <Panel title="Monthly bills" description={assumption} flush>
          <Table
            label="Bills by tenant"
            rows={bills}
            columns={billColumns}
            rowKey={({ tenant }) => tenant}
            maxHeight={TABLE_HEIGHT}
          />
        </Panel>
      )}
    </Stack>
  );
}
