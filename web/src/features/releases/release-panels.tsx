import { Code, Group } from '@mantine/core';
import { IconFileCode } from '@tabler/icons-react';
import { formatShare } from '../../lib/format.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { TaskName, TenantName } from '../../ui/domain/names.tsx';
import { Bytes, Muted, Time } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import type { Release } from './release.ts';

export function ProgramsPanel({ release: { programs, size } }: { release: Release }) {
  const columns: Column<Release['programs'][number]>[] = [
    { header: 'Task', cell: ({ task }) => <TaskName id={task} /> },
    { header: 'Tenant', secondary: true, cell: ({ tenant }) => <TenantName id={tenant} /> },
    {
      header: 'Program',
      cell: ({ id, label, isApproved }) => (
        <Group gap={8} wrap="nowrap">
          {label ?? id}
          {!isApproved && <Status tone="bad">Revoked</Status>}
        </Group>
      ),
    },
    { header: 'Flash', kind: 'figure', cell: ({ flashBytes }) => <Bytes value={flashBytes} /> },
    {
      header: 'Of the image',
      kind: 'figure',
      secondary: true,
      cell: ({ flashBytes }) => formatShare(flashBytes, size),
    },
  ];

  return (
    <Panel title="Programs" description="Tenants' programs that the image holds." flush>
      {programs.length > 0 ? (
        <Table label="Programs" rows={programs} columns={columns} rowKey={({ id }) => id} />
      ) : (
        <Empty icon={IconFileCode} title="No program is recorded">
          The image holds none, or it was not made by sublet firmware build.
        </Empty>
      )}
    </Panel>
  );
}

function keyName({ name, isRetired }: Release['key']): string {
  return isRetired ? `${name} (retired)` : name;
}

function Hash({ children }: { children: string }) {
  return <Code style={{ overflowWrap: 'anywhere' }}>{children}</Code>;
}

export function FactsPanel({ release }: { release: Release }) {
  const facts = {
    Project: release.project || <Muted />,
    Chip: release.chip,
    'Security version': release.securityVersion,
    'Signed with': keyName(release.key),
    Trusts: release.trustedKeys.map(keyName).join(', ') || 'No registered key',
    Uploaded: <Time at={release.uploadedAt} />,
    By: release.uploadedBy,
    Digest: <Hash>{release.digest}</Hash>,
    'SHA-256': <Hash>{release.sha256}</Hash>,
  };
  return (
    <Panel title="Image">
      <Facts facts={facts} />
    </Panel>
  );
}
