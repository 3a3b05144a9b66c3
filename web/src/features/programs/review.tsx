import { Text } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { Bytes } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Notice } from '../../ui/status.tsx';
import type { Program } from './words.ts';

interface Change {
  what: string;
  before: ReactNode;
  after: ReactNode;
}

const columns: Column<Change>[] = [
  { header: 'What', cell: ({ what }) => what },
  { header: 'Before', kind: 'figure', cell: ({ before }) => before },
  { header: 'After', kind: 'figure', cell: ({ after }) => after },
];

const SIZES = [
  ['stackBytes', 'Stack'],
  ['memoryBytes', 'Memory'],
  ['codeBytes', 'Code'],
] as const;

function changesIn({ before, after, impact }: Schemas['ProgramReview']): Change[] {
  const sizes = SIZES.map(([size, what]) => ({
    what,
    before: <Bytes value={before[size]} />,
    after: <Bytes value={after[size]} />,
  }));
  const bills = impact.bills.map((bill) => ({
    what: 'Monthly bill',
    before: <Money amount={bill.before} currency={bill.currency} />,
    after: <Money amount={bill.after} currency={bill.currency} />,
  }));
  return [...sizes, ...bills];
}

/** What making a program current does to its task's reservation and its tenant's bill. */
export function Review({
  program,
  review,
}: {
  program: Program;
  review: Schemas['ProgramReview'];
}) {
  const { after, impact } = review;
  const hasChildren = after.codeBytes > program.codeBytes;
  const isOversized =
    !hasChildren &&
    (after.stackBytes > program.stackBytes || after.memoryBytes > program.memoryBytes);

  return (
    <>
      <Panel
        title="Reservation and bill"
        description={`${program.task} is placed on ${plural(program.deviceCount, 'device')}.`}
        flush
      >
        <Table
          label="Changes"
          rows={changesIn(review)}
          columns={columns}
          rowKey={({ what }) => what}
        />
      </Panel>
      <Text size="xs" c="dimmed">
        {impact.bills.length > 0 ? impact.assumption : 'The estimated bill does not change.'}
      </Text>
      {hasChildren && (
        <Notice tone="calm">
          These sizes are for the task's main program and its children together.
        </Notice>
      )}
      {isOversized && (
        <Notice tone="calm">
          Devices may still run an earlier program that needs more. The reservation shrinks once
          none does.
        </Notice>
      )}
    </>
  );
}
