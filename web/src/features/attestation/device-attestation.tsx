import { Group, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { ActionButton } from '../../ui/buttons.tsx';
import { WrappingCell } from '../../ui/cells.tsx';
import { type Column, Table } from '../../ui/data-table.tsx';
import { ConfirmButton } from '../../ui/dialogs.tsx';
import {
  AttestationStatus,
  checkAttestation,
  waiveMismatches,
  WHAT_A_WAIVER_DOES,
} from '../../ui/domain/attestation.tsx';
import { RelativeTime, Time } from '../../ui/figures.tsx';
import { Facts, FailedPanel, Panel, PanelRow } from '../../ui/panel.tsx';
import { Loading } from '../../ui/states.tsx';
import { Notice, Status } from '../../ui/status.tsx';
import { toast, toastFailure } from '../../ui/toast.ts';
import { Hash } from './hash.tsx';

type Attestation = Schemas['DeviceAttestation'];
type Measurement = NonNullable<Attestation['measurement']>;
type Program = Measurement['programs'][number];

interface Props {
  device: Schemas['DeviceDetail'];
}

const TITLE = 'Attestation';

const programColumns: Column<Program>[] = [
  { header: 'Task', cell: ({ task }) => <WrappingCell minWidthPx={80}>{task}</WrappingCell> },
  { header: 'Measured program', cell: ({ sha256 }) => <Hash value={sha256} /> },
  {
    header: 'Origin',
    cell: ({ isUploaded }) =>
      isUploaded ? <Status tone="good">Uploaded</Status> : <Status tone="bad">Unknown</Status>,
  },
];

function useAttestation({ device }: Props) {
  return useApi('/devices/{id}/attestation', { path: { id: device.id } });
}

function imageFacts(measurement: Measurement | null) {
  if (!measurement || measurement.expectedSha256 === null) return {};
  return {
    'Expected image': <Hash value={measurement.expectedSha256} />,
    'Measured image': <Hash value={measurement.measuredSha256} />,
    'Bytes measured': formatCount(measurement.imageBytes),
  };
}

function historyFacts(attestation: Attestation) {
  const { answeredAt, verifiedAt, awaitedSince, waiver, refusedReplays, replayedAt } = attestation;
  return {
    Answered: answeredAt ? <RelativeTime at={answeredAt} /> : undefined,
    'Last verified': verifiedAt ? <Time at={verifiedAt} /> : undefined,
    'Awaiting an answer since': awaitedSince ? <Time at={awaitedSince} /> : undefined,
    Waived: waiver ? (
      <>
        By {waiver.by}, <RelativeTime at={waiver.at} />
      </>
    ) : undefined,
    'Refused replays': replayedAt ? (
      <>
        {plural(refusedReplays, 'answer')} to another nonce, last <RelativeTime at={replayedAt} />
      </>
    ) : undefined,
  };
}

function CheckButton({ device, canAttest }: Props & { canAttest: boolean }) {
  const check = useMutation({
    mutationFn: () => checkAttestation({ ids: [device.id] }),
    onSuccess: (outcome) => toast(outcome),
    onError: toastFailure,
  });
  const unable = !canAttest && 'Its firmware cannot attest.';
  return (
    <ActionButton
      size="xs"
      loading={check.isPending}
      disabledBecause={device.archivedAt ? 'This device is archived.' : unable}
      onClick={() => check.mutate()}
    >
      Check now
    </ActionButton>
  );
}

export function DeviceAttestationPanel({ device }: Props) {
  const mayCheck = useSession().may('fleet.write');
  const { data, error, refetch } = useAttestation({ device });
  if (!data && error) return <FailedPanel title={TITLE} error={error} retry={refetch} />;
  if (!data) {
    return (
      <Panel title={TITLE}>
        <Loading lines={2} />
      </Panel>
    );
  }

  const { state, reason, canAttest, measurement } = data;
  const facts = { ...historyFacts(data), ...imageFacts(measurement) };
  const programs = measurement?.programs ?? [];
  return (
    <Panel
      title={TITLE}
      description="The SHA-256 of its image and of each task's main program, signed by the device. Only the image's hash covers child programs."
      actions={mayCheck && <CheckButton device={device} canAttest={canAttest} />}
      flush
    >
      <PanelRow>
        <Group gap="xs">
          <AttestationStatus state={state} />
          <Text size="sm">{reason}</Text>
        </Group>
      </PanelRow>
      {Object.values(facts).some(Boolean) && (
        <PanelRow>
          <Facts facts={facts} />
        </PanelRow>
      )}
      {programs.length > 0 && (
        <Table
          label="Attested programs"
          rows={programs}
          columns={programColumns}
          rowKey={({ task, sha256 }) => `${task} ${sha256}`}
        />
      )}
    </Panel>
  );
}

export function MismatchNotice({ device }: Props) {
  const mayWaive = useSession().may('holds.review');
  const { data } = useAttestation({ device });
  if (data?.state !== 'mismatched' || data.waiver) return null;

  const waive = (
    <ConfirmButton
      label="Waive"
      title={`Bill the usage of ${device.id} despite its mismatch?`}
      confirmLabel="Waive mismatch"
      action={() => waiveMismatches({ ids: [device.id] })}
    >
      {WHAT_A_WAIVER_DOES}
    </ConfirmButton>
  );
  return (
    <Notice tone="bad" title="It failed attestation." action={mayWaive && waive}>
      {data.reason} Its usage is held for review.
    </Notice>
  );
}
