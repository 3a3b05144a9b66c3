import { Group, Stack, Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { FailedPanel, Panel, PanelRow } from '../../ui/panel.tsx';
import { Status } from '../../ui/status.tsx';
import { Hash } from './hash.tsx';

type Tally = Schemas['TaskAttestation']['programs'][number];

const TITLE = 'Attestation';

const outcomes = [
  { key: 'attested', words: 'Attested', tone: 'good' },
  { key: 'stale', words: 'Stale', tone: 'warn' },
  { key: 'mismatched', words: 'Mismatched', tone: 'bad' },
  { key: 'notChecked', words: 'Not checked', tone: 'neutral' },
] as const;

function ProgramTally({ tally }: { tally: Tally }) {
  const present = outcomes.filter(({ key }) => tally[key] > 0);
  return (
    <Stack gap={6} py={4}>
      <Text size="sm" fw={600} style={{ overflowWrap: 'anywhere' }}>
        {tally.label ?? tally.id}
      </Text>
      <Text size="xs" c="dimmed">
        SHA-256 of the uploaded file: <Hash value={tally.sha256} />
      </Text>
      <Group gap={4}>
        {present.map(({ key, words, tone }) => (
          <Status key={key} tone={tone}>
            {words} on {plural(tally[key], 'device')}
          </Status>
        ))}
      </Group>
    </Stack>
  );
}

function WithoutProgram({ devices, mismatched }: { devices: number; mismatched: number }) {
  return (
    <Stack gap={6} py={4} align="flex-start">
      <Text size="sm">
        On {plural(devices, 'device')} the task runs no uploaded program, so none is attested.
      </Text>
      {mismatched > 0 && <Status tone="bad">Mismatched on {plural(mismatched, 'device')}</Status>}
    </Stack>
  );
}

/** Absent while no device runs a program of the task, unless one of them is mismatched. */
export function TaskAttestationPanel({ task }: { task: string }) {
  const { data, error, refetch } = useApi('/tasks/{id}/attestation', { path: { id: task } });
  if (!data) return error && <FailedPanel title={TITLE} error={error} retry={refetch} />;
  const { programs, withoutProgram, mismatchedWithoutProgram: mismatched } = data;
  if (programs.length === 0 && mismatched === 0) return null;
  const hasMismatch = mismatched > 0 || programs.some((tally) => tally.mismatched > 0);

  return (
    <Panel
      title={TITLE}
      description="Attested means that a device has lately signed that it runs exactly this file, in an unaltered image. Child programs are not listed: only the image's hash covers them."
      flush
    >
      {programs.map((tally) => (
        <PanelRow key={tally.id}>
          <ProgramTally tally={tally} />
        </PanelRow>
      ))}
      {withoutProgram > 0 && (
        <PanelRow>
          <WithoutProgram devices={withoutProgram} mismatched={mismatched} />
        </PanelRow>
      )}
      {hasMismatch && (
        <PanelRow>
          <Text size="xs" c="dimmed">
            A mismatched device could not show that it runs the right image and programs. What it
            counts is billed only if the operator accepts it, or waives the mismatch.
          </Text>
        </PanelRow>
      )}
    </Panel>
  );
}
