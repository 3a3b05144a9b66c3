import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { Columns } from '../../ui/panel.tsx';
import { MessageList } from './message-list.tsx';
import { QuotaPanel } from './quota-panel.tsx';
import { useMessageFilter } from './use-message-filter.ts';
import { usePolling } from './use-polling.ts';
import { ValueChart } from './value-chart.tsx';
import { WebhookPanel } from './webhook-panel.tsx';

const POLL_MS = 5000;

function Output({ task }: { task: string }) {
  const filter = useMessageFilter();
  const topics = useApi('/tasks/{id}/messages/topics', { path: { id: task } }).data?.items ?? [];
  usePolling('/tasks/{id}/messages/topics', POLL_MS, !filter.isPaused);

  const [first, ...others] = topics
    .filter(({ topic }) => topic === (filter.query.topic ?? topic))
    .flatMap(({ topic, fields }) => fields.map((field) => ({ topic, field })));
  return (
    <>
      <MessageList task={task} topics={topics.map(({ topic }) => topic)} filter={filter} />
      {first && <ValueChart task={task} measures={[first, ...others]} filter={filter} />}
    </>
  );
}

interface TaskMessagePanelsProps {
  task: string;
  disabledBecause: string | null;
}

/** Staff see how much a task says, and its tenant also what. */
export function TaskMessagePanels({ task, disabledBecause }: TaskMessagePanelsProps) {
  const quota = <QuotaPanel task={task} disabledBecause={disabledBecause} />;
  if (!useSession().may('messages.own')) return quota;
  return (
    <Columns
      main={<Output task={task} />}
      side={
        <>
          {quota}
          <WebhookPanel task={task} />
        </>
      }
    />
  );
}
