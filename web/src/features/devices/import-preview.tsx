import { Stack, Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { Table } from '../../ui/data-table.tsx';
import { Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Notice } from '../../ui/status.tsx';

const TABLE_HEIGHT_PX = 220;

const delimiterNames: Record<string, string> = { ',': 'commas', ';': 'semicolons', '\t': 'tabs' };

export function ImportPreview({ preview }: { preview: Schemas['ImportPreview'] }) {
  const { encoding, delimiter, columns, rows, rowCount, validCount, problems } = preview;
  const uses = columns.map(
    ({ heading, letter, usedAs }) => `${heading ?? `Column ${letter}`}: ${usedAs ?? 'ignored'}`,
  );

  return (
    <Stack gap="xs">
      {problems.length > 0 ? (
        <Notice
          tone="bad"
          title={`${formatCount(validCount)} of ${plural(rowCount, 'row')} can be read.`}
        >
          An import takes every row or none. Fix the file and choose it again.
        </Notice>
      ) : (
        <Notice tone="good" title={`${plural(validCount, 'device')} ready to enrol.`}>
          {rows.length < validCount && `The first ${rows.length} are shown.`}
        </Notice>
      )}
      <Panel flush>
        {problems.length > 0 ? (
          <Table
            label="Problems"
            maxHeight={TABLE_HEIGHT_PX}
            rows={problems}
            rowKey={(problem) => JSON.stringify(problem)}
            columns={[
              { header: 'Row', kind: 'figure', cell: ({ row }) => row ?? <Muted /> },
              { header: 'Field', cell: ({ field }) => field },
              { header: 'Problem', wraps: true, cell: ({ message }) => message },
            ]}
          />
        ) : (
          <Table
            label="Preview"
            maxHeight={TABLE_HEIGHT_PX}
            rows={rows}
            rowKey={({ id }) => id}
            columns={[
              { header: 'Row', kind: 'figure', cell: ({ row }) => row },
              { header: 'Id', cell: ({ id }) => id },
              { header: 'Name', cell: ({ name }) => name ?? <Muted /> },
              { header: 'Fleet', cell: ({ fleet }) => fleet },
              { header: 'Tags', cell: ({ tags }) => tags.join(', ') || <Muted /> },
            ]}
          />
        )}
      </Panel>
      <Text size="xs" c="dimmed">
        Read as {encoding}, split at {delimiterNames[delimiter] ?? delimiter}. {uses.join(' · ')}
      </Text>
    </Stack>
  );
}
