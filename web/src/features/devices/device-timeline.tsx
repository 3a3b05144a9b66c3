import { Group, Text } from '@mantine/core';
import { IconHistory } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { sentenceCase } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { describeTrap } from '../../ui/domain/trap-words.ts';
import { Muted, Time } from '../../ui/figures.tsx';
import { KeptFromNotice } from '../../ui/kept-from-notice.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Dot, type Tone } from '../../ui/status.tsx';
import { describeEvent, describeMessage } from './firmware-words.ts';

type Entry = Schemas['TimelineEntry'];

const ENTRIES_PER_PAGE = 10;

const knownKinds = new Map<string, [label: string, tone: Tone]>([
  ['connected', ['Connected', 'good']],
  ['epoch_started', ['Counters started', 'calm']],
  ['clock_flagged', ['Clock found wrong', 'warn']],
  ['task_banned', ['Task banned', 'bad']],
  ['ban_ended', ['Ban ended', 'good']],
  ['usage_held', ['Usage held', 'warn']],
  ['held_usage_withdrawn', ['Held usage taken back', 'warn']],
  ['update_offered', ['Update offered', 'calm']],
  ['update_succeeded', ['Firmware updated', 'good']],
  ['update_failed', ['Update failed', 'bad']],
  ['update_resting', ['Resting from updates', 'warn']],
  ['suspended', ['Suspended for flooding', 'bad']],
  ['suspension_ended', ['Suspension ended', 'good']],
  ['attestation_verified', ['Attestation verified', 'good']],
  ['attestation_mismatched', ['Attestation failed', 'bad']],
  ['attestation_replayed', ['Replayed answer refused', 'warn']],
  ['attestation.check', ['Attestation asked for', 'neutral']],
  ['attestation.waive', ['Mismatch waived', 'warn']],
  ['device.lift_suspension', ['Suspension lifted', 'neutral']],
  ['device.enrol', ['Enrolled', 'neutral']],
  ['device.update', ['Edited', 'neutral']],
  ['device.archive', ['Archived', 'neutral']],
  ['device.restore', ['Restored', 'neutral']],
  ['placement.create', ['Task placed', 'neutral']],
  ['placement.end', ['Task removed', 'neutral']],
  ['ban.create', ['Ban ordered', 'bad']],
  ['ban.lift', ['Ban lifted', 'neutral']],
  ['ban.clear_automatic', ['Automatic ban cleared', 'neutral']],
  ['certificate.rotate', ['Certificate issued', 'neutral']],
  ['certificate.renew', ['Certificate renewal sent', 'neutral']],
  ['device.restart', ['Restart ordered', 'neutral']],
  ['device.end_rest', ['Rest from updates ended', 'neutral']],
  ['connection.change', ['Connection settings sent', 'neutral']],
  ['connection.retry', ['Connection settings sent again', 'neutral']],
  ['connection.withdraw', ['Connection change withdrawn', 'neutral']],
  ['certificate.revoke', ['Certificate revoked', 'warn']],
]);

const sources = { device: 'Device', server: 'Sublet', user: 'User' };

function EventName({ entry: { kind, source } }: { entry: Entry }) {
  // A device chooses its own words, so they never get the look of the server's.
  const known = source === 'device' ? undefined : knownKinds.get(kind);
  const plain = source === 'device' ? describeEvent(kind) : sentenceCase(kind);
  const [label, tone] = known ?? [plain, 'neutral'];
  return (
    <Group gap="xs" wrap="nowrap">
      <Dot tone={tone} />
      {label}
    </Group>
  );
}

function Detail({ entry: { kind, task, message, trap, program } }: { entry: Entry }) {
  const parts = [
    trap && `${describeTrap(trap)} (${trap})`,
    message && describeMessage(kind, message),
    program && `program ${program}`,
  ].filter(Boolean);
  return (
    <Text inherit miw={160} style={{ whiteSpace: 'normal', overflowWrap: 'anywhere' }}>
      {task}
      {task && parts.length > 0 && ': '}
      <Muted>{parts.join(' · ')}</Muted>
    </Text>
  );
}

const columns: Column<Entry>[] = [
  { header: 'When', cell: ({ at }) => <Time at={at} /> },
  { header: 'Event', cell: (entry) => <EventName entry={entry} /> },
  {
    header: 'Detail',
    cell: (entry) => <Detail entry={entry} />,
  },
  { header: 'From', secondary: true, cell: ({ source }) => <Muted>{sources[source]}</Muted> },
];

export function DeviceTimeline({ id }: { id: string }) {
  const entries = usePagedList('/devices/{id}/timeline', {
    path: { id },
    query: { limit: ENTRIES_PER_PAGE },
  });
  return (
    <Panel title="Timeline" flush>
      <DataTable
        label="Timeline"
        source={entries}
        columns={columns}
        rowKey={(entry) => entry.id}
        empty={
          <Empty icon={IconHistory} title="Nothing has happened yet">
            Connections, restarts, bans and changes appear here.
          </Empty>
        }
      />
      {!entries.paging.next && (
        <KeptFromNotice keptFrom={entries.answer?.keptFrom} what="Events" inset />
      )}
    </Panel>
  );
}
