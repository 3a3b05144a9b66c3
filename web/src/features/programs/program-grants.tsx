import { Code } from '@mantine/core';
import { usePagedList } from '../../api/queries.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { abilityOf, type Grant, GrantStatus } from '../../ui/domain/grant-words.tsx';
import { Panel } from '../../ui/panel.tsx';
import type { Program } from './words.ts';

const columns: Column<Grant>[] = [
  { header: 'Need', cell: ({ need }) => <Code>{need}</Code> },
  { header: 'Lets it', secondary: true, cell: ({ need }) => abilityOf(need) },
  { header: 'State', cell: (grant) => <GrantStatus grant={grant} /> },
];

/** What a program asks for, for whoever reviews it. */
export function ProgramGrants({ program }: { program: Program }) {
  const grants = usePagedList('/grants', { query: { program: program.id } });
  return (
    <Panel
      title="What it asks for"
      description="Each is decided by itself, under Grants. Approving the program grants none."
      flush
    >
      <DataTable
        label="Needs"
        source={grants}
        columns={columns}
        rowKey={({ id }) => id}
        empty={null}
      />
    </Panel>
  );
}
