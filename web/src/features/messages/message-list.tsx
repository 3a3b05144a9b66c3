import { Group } from '@mantine/core';
import { IconMessage, IconPlayerPause, IconPlayerPlay } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { formatTime } from '../../lib/time.ts';
import { ActionButton } from '../../ui/buttons.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { Muted } from '../../ui/figures.tsx';
import { optionsOf, SearchFilter, SelectFilter } from '../../ui/filters.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, NoMatches } from '../../ui/states.tsx';
import { Label, Status } from '../../ui/status.tsx';
import classes from './messages.module.css';
import { hexOf, visibleText } from './payload-words.ts';
import { kindLabels, type MessageFilter } from './use-message-filter.ts';
import { usePolling } from './use-polling.ts';

type Message = Schemas['TaskMessage'];

const MESSAGES_PER_PAGE = 50;
const POLL_MS = 1500;

function Topic({ message: { kind, topic } }: { message: Message }) {
  return kind === 'log' ? <Label>Log</Label> : (topic ?? <Muted />);
}

function Payload({ message: { text, base64 } }: { message: Message }) {
  if (text === '') return <Muted>Empty</Muted>;
  return (
    <samp className={classes.payload}>
      {text === null && <Muted>hex </Muted>}
      {text === null ? hexOf(base64) : visibleText(text)}
    </samp>
  );
}

/** A phone has no room for columns, so there the payload's cell tells of the rest. */
function Origin({ message, timeZone }: { message: Message; timeZone: string }) {
  return (
    <Group hiddenFrom="sm" gap="0 8px" fz="xs" c="dimmed" pt={4}>
      <time dateTime={message.at}>{formatTime(message.at, 'exact', timeZone)}</time>
      <span>{message.device}</span>
      <Topic message={message} />
    </Group>
  );
}

function columnsIn(timeZone: string): Column<Message>[] {
  const narrow = { width: '1%', secondary: true };
  return [
    {
      ...narrow,
      header: 'Time',
      cell: ({ at }) => <time dateTime={at}>{formatTime(at, 'exact', timeZone)}</time>,
    },
    { ...narrow, header: 'Device', cell: ({ device }) => device },
    { ...narrow, header: 'Topic', cell: (message) => <Topic message={message} /> },
    {
      header: 'Payload',
      cell: (message) => (
        <>
          <Origin message={message} timeZone={timeZone} />
          <Payload message={message} />
        </>
      ),
    },
  ];
}

function PauseButton({ filter, newest }: { filter: MessageFilter; newest: Message | undefined }) {
  const { isPaused } = filter;
  const Icon = isPaused ? IconPlayerPlay : IconPlayerPause;
  return (
    <>
      <Status tone={isPaused ? 'warn' : 'good'}>{isPaused ? 'Paused' : 'Following'}</Status>
      <ActionButton
        size="xs"
        leftSection={<Icon size={14} />}
        disabledBecause={!isPaused && !newest && 'There is nothing to hold still yet.'}
        onClick={isPaused ? filter.resume : () => filter.pauseAt(newest?.number ?? 0)}
      >
        {isPaused ? 'Resume' : 'Pause'}
      </ActionButton>
    </>
  );
}

interface MessageListProps {
  task: string;
  topics: string[];
  filter: MessageFilter;
}

export function MessageList({ task, topics, filter }: MessageListProps) {
  const messages = usePagedList('/tasks/{id}/messages', {
    path: { id: task },
    query: { ...filter.query, limit: MESSAGES_PER_PAGE },
  });
  usePolling('/tasks/{id}/messages', POLL_MS, !filter.isPaused && messages.paging.page === 1);

  const empty = filter.isFiltered ? (
    <NoMatches things="messages" onClear={filter.clear} />
  ) : (
    <Empty icon={IconMessage} title="No messages in this range">
      What the task's program publishes or logs appears here within seconds.
    </Empty>
  );
  return (
    <Panel
      title="Messages"
      description="Published and logged, newest first."
      actions={<PauseButton filter={filter} newest={messages.data?.[0]} />}
      flush
    >
      <Group className={classes.filters} gap="xs">
        <SelectFilter name="kind" label="Kind" any="All kinds" options={optionsOf(kindLabels)} />
        <SelectFilter
          name="topic"
          label="Topic"
          any="All topics"
          options={topics.map((topic) => ({ value: topic, label: topic }))}
        />
        <SearchFilter name="sender" label="Whole device id" width={180} />
      </Group>
      <div className={classes.list}>
        <DataTable
          label="Messages"
          source={messages}
          columns={columnsIn(filter.timeZone)}
          rowKey={({ number }) => String(number)}
          maxHeight={400}
          empty={empty}
        />
      </div>
    </Panel>
  );
}
