import { Group } from '@mantine/core';
import { IconCircleCheck } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { type Answer, useApi, usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural, sum } from '../../lib/format.ts';
import { formatTime } from '../../lib/time.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { BulkBar, type Column, DataTable } from '../../ui/data-table.tsx';
import { holdCauses } from '../../ui/domain/hold-causes.ts';
import { DeviceName, TaskName, TenantName, TierName } from '../../ui/domain/names.tsx';
import { Count, Muted, RelativeTime, Ticks } from '../../ui/figures.tsx';
import { SearchFilter, SelectFilter } from '../../ui/filters.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, Loaded, NoMatches } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { useSelection } from '../../ui/use-selection.ts';
import { ReviewButtons } from './review-button.tsx';

type Hold = Schemas['Hold'];

const HOLDS_PER_PAGE = 20;

const columns: Column<Hold>[] = [
  { header: 'Device', width: '15%', cell: ({ device }) => <DeviceName id={device} /> },
  {
    header: 'Task',
    width: '15%',
    cell: ({ task, tenant }) => (tenant ? <TaskName id={task} /> : task),
  },
  {
    header: 'Tenant',
    width: '15%',
    secondary: true,
    cell: ({ tenant }) => (tenant ? <TenantName id={tenant} /> : <Muted>Unknown task</Muted>),
  },
  { header: 'Tier', width: '8%', secondary: true, cell: ({ tier }) => <TierName id={tier} /> },
  {
    header: 'Counted',
    width: '8%',
    kind: 'figure',
    secondary: true,
    cell: (hold) => <Count value={hold.markTicks} />,
  },
  {
    header: 'Reported',
    width: '9%',
    kind: 'figure',
    secondary: true,
    cell: (hold) => <Count value={hold.reportedTicks} />,
  },
  {
    header: 'Held CPU',
    width: '9%',
    kind: 'figure',
    cell: (hold) => <Ticks value={hold.heldTicks} />,
  },
  {
    header: 'Since',
    width: '9%',
    secondary: true,
    cell: (hold) => <RelativeTime at={hold.heldAt} />,
  },
];

function HoldActions({ hold }: { hold: Hold }) {
  const span = `${formatTime(hold.from, 'minute')} to ${formatTime(hold.to, 'minute')}`;
  return (
    <ReviewButtons
      scope={{ ids: [hold.id] }}
      name={`the held report of ${hold.task} on ${hold.device}`}
      span={span}
      ticks={hold.heldTicks}
      isFall={hold.cause === 'counter_fell'}
      cannotAccept={hold.cannotAccept}
    />
  );
}

interface CausePanelProps {
  summary: Answer<'/holds/summary'>['causes'][number];
  filter: { device: string | undefined; task: string | undefined };
}

function CausePanel({ summary, filter }: CausePanelProps) {
  const { cause } = summary;
  const mayReview = useSession().may('holds.review');
  const holds = usePagedList('/holds', { query: { ...filter, cause, limit: HOLDS_PER_PAGE } });
  // Only rows in view can be selected, so the dialog can state their exact ticks.
  const selection = useSelection({ ...filter, page: holds.paging.page });
  const selected = holds.data?.filter(({ id }) => selection.has(id)) ?? [];
  const isFall = cause === 'counter_fell';
  const extent = `${plural(summary.holds, 'held report')} on ${plural(summary.devices, 'device')}`;

  return (
    <>
      <Panel
        title={holdCauses[cause].title}
        description={holdCauses[cause].explanation}
        flush
        actions={
          <>
            <Status tone="warn">{extent}</Status>
            {mayReview && (
              <ReviewButtons
                size="xs"
                suffix=" all"
                scope={{ ...filter, cause }}
                name={extent}
                ticks={summary.heldTicks}
                isFall={isFall}
              />
            )}
          </>
        }
      >
        <DataTable
          label={holdCauses[cause].title}
          source={holds}
          rowKey={({ id }) => id}
          selection={mayReview ? selection : undefined}
          columns={[
            ...columns,
            {
              header: 'Actions',
              kind: 'actions',
              hidden: !mayReview,
              cell: (hold) => <HoldActions hold={hold} />,
            },
          ]}
          empty={<Empty icon={IconCircleCheck} title="Everything on this page is reviewed" />}
        />
      </Panel>
      <BulkBar count={selected.length} onClear={selection.clear}>
        <ReviewButtons
          size="xs"
          scope={{ ids: selected.map(({ id }) => id) }}
          name={plural(selected.length, 'held report')}
          ticks={sum(selected.map(({ heldTicks }) => heldTicks))}
          isFall={isFall}
          onReviewed={selection.clear}
        />
      </BulkBar>
    </>
  );
}

const causeOptions = Object.entries(holdCauses).map(([value, { title }]) => ({
  value,
  label: title,
}));

export default function HoldsPage() {
  const [{ device, task, ...url }, update] = useUrlState();
  const cause = keyOf(holdCauses, url.cause);
  const summary = useApi('/holds/summary', { query: { cause, device, task } });

  const nothingHeld =
    (cause ?? device ?? task) ? (
      <NoMatches
        things="held reports"
        onClear={() => update({ cause: '', device: '', task: '' })}
      />
    ) : (
      <Empty icon={IconCircleCheck} title="Nothing is held">
        Every tick that devices have reported is accounted for.
      </Empty>
    );

  return (
    <Page
      title="Held reports"
      description="Ticks that do not add up wait here, unbilled, until someone decides. Other tasks on the same device are counted as usual."
    >
      <Group gap="xs">
        <SearchFilter name="device" label="Device id" width={200} />
        <SearchFilter name="task" label="Task id" width={200} />
        <SelectFilter
          name="cause"
          label="Cause"
          any="All causes"
          options={causeOptions}
          width={200}
        />
      </Group>
      <Loaded source={summary}>
        {(data) =>
          data.causes.length === 0 ? (
            <Panel>{nothingHeld}</Panel>
          ) : (
            data.causes.map((one) => (
              <CausePanel key={one.cause} summary={one} filter={{ device, task }} />
            ))
          )
        }
      </Loaded>
    </Page>
  );
}
