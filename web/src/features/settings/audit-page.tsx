import { Group, Stack, Text } from '@mantine/core';
import { IconHistory } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { formatTime } from '../../lib/time.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { useRange } from '../../lib/use-range.ts';
import { CodeBlock } from '../../ui/code-block.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { type Closable, Dialog, DialogButton } from '../../ui/dialogs.tsx';
import { Muted, Time } from '../../ui/figures.tsx';
import { SearchFilter } from '../../ui/filters.tsx';
import { KeptFromNotice } from '../../ui/kept-from-notice.tsx';
import { Page } from '../../ui/page.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { RangePicker } from '../../ui/range-picker.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { Label } from '../../ui/status.tsx';

type Entry = Schemas['AuditEntry'];

function EntryDialog({ entry, onClose }: Closable & { entry: Entry }) {
  const { at, actor, address, subject, details } = entry;
  return (
    <Dialog title={entry.action} onClose={onClose} wide>
      <Stack>
        <Facts
          facts={{
            When: formatTime(at, 'exact'),
            Who: actor,
            Address: address ?? undefined,
            Subject: `${subject.type} ${subject.id ?? ''}`,
          }}
        />
        <CodeBlock label="details">{JSON.stringify(details, null, 2)}</CodeBlock>
      </Stack>
    </Dialog>
  );
}

/** Users and tokens have UUIDs, which tell a reader nothing. */
function subjectName({ subject, details, actor, action }: Entry): string | null {
  if (subject.type !== 'user' && subject.type !== 'token') return subject.id;
  const name = subject.type === 'user' ? details.email : details.name;
  if (typeof name === 'string') return name;
  return action === 'session.sign_in' || action === 'session.sign_out' ? actor : subject.id;
}

const columns: Column<Entry>[] = [
  { header: 'When', cell: ({ at }) => <Time at={at} /> },
  {
    header: 'Who',
    cell: ({ actor }) => (
      <Text inherit truncate maw={300} title={actor}>
        {actor}
      </Text>
    ),
  },
  { header: 'Action', cell: ({ action }) => <Label>{action}</Label> },
  {
    header: 'Subject',
    secondary: true,
    cell: (entry) => (
      <Text inherit truncate maw={240}>
        <Muted>{entry.subject.type}</Muted> {subjectName(entry)}
      </Text>
    ),
  },
  {
    header: 'Details',
    kind: 'actions',
    cell: (entry) => (
      <DialogButton
        size="compact-xs"
        dialog={(close) => <EntryDialog entry={entry} onClose={close} />}
      >
        Details
      </DialogButton>
    ),
  },
];

export default function AuditPage() {
  const [{ actor, action, subject }, update] = useUrlState();
  const range = useRange('30d');
  const { from, to } = range.query;
  const entries = usePagedList('/audit', {
    query: { actor, action, subjectId: subject, from, to },
  });

  return (
    <Page title="Audit log" description="Every change and sign-in, newest first.">
      <Group gap="xs">
        <RangePicker range={range} />
        <SearchFilter name="actor" label="Who" width={200} />
        <SearchFilter name="action" label="Action, such as device" width={200} />
        <SearchFilter name="subject" label="Subject id" width={200} />
      </Group>
      <Panel flush>
        <KeptFromNotice keptFrom={entries.answer?.keptFrom} what="Entries" inset />
        <DataTable
          label="Audit log"
          source={entries}
          columns={columns}
          rowKey={({ id }) => id}
          empty={
            (actor ?? action ?? subject) ? (
              <NoMatches
                things="entries"
                onClear={() => update({ actor: '', action: '', subject: '' })}
              />
            ) : (
              <Empty icon={IconHistory} title="Nothing was changed in this range" />
            )
          }
        />
      </Panel>
    </Page>
  );
}
