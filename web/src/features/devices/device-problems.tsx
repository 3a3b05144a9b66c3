import { Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { formatDuration, plural, sum } from '../../lib/format.ts';
import { CodeBlock } from '../../ui/code-block.tsx';
import { Muted, RelativeTime } from '../../ui/figures.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Notice } from '../../ui/status.tsx';
import { SuspensionNotice } from './suspension-notice.tsx';

type State = Schemas['DeviceState'];

const refusalTitles: Record<State['refusals'][number]['cause'], string> = {
  malformed: 'Malformed',
  too_large: 'Too large',
  too_many_epochs: 'Too many counter restarts',
  too_many_entries: 'Too many task entries',
  too_many_holds: 'Too many held reports',
  unknown_device: 'Sent while not enrolled',
  not_placed: 'Data of a task that is not placed here',
  not_stored: 'Data that could not be stored',
  too_many_signatures: 'Too many receipts or attestations',
  receipt_signature: 'Receipt with a wrong signature',
  receipt_without_entry: 'Receipt for a task that its report lacks',
};

export function DeviceNotices({ device, state }: { device: string; state: State }) {
  const held = useApi('/holds/summary', { query: { device } }).data?.causes ?? [];
  const holds = sum(held.map((cause) => cause.holds));
  const heldTicks = sum(held.map((cause) => cause.heldTicks));

  return (
    <>
      {state.suspension && <SuspensionNotice device={device} suspension={state.suspension} />}
      {holds > 0n && (
        <Notice
          tone="warn"
          title={`${plural(holds, 'held report')}.`}
          action={
            <Link to="/holds" search={{ device }}>
              Review
            </Link>
          }
        >
          {heldTicks > 0n
            ? `${formatDuration(heldTicks)} of CPU (${plural(heldTicks, 'tick')}) stays unbilled until reviewed. Until then it shows as idle.`
            : 'A counter on this device went down.'}
        </Notice>
      )}
      {state.clockFlagged && (
        <Notice tone="warn" title="Its clock is wrong.">
          No usage is lost: it is dated by when each report arrives. Check the device's time sync.
        </Notice>
      )}
    </>
  );
}

export function RefusalsPanel({ refusals }: Pick<State, 'refusals'>) {
  if (refusals.length === 0) return null;
  return (
    <Panel
      title="Refused messages"
      description="What was refused added no usage. The latest of each kind is shown."
      flush
    >
      {refusals.map(({ cause, count, lastAt, detail, sample }) => (
        <PanelRow key={cause}>
          <Stack gap={6}>
            <Text size="sm">
              <b>{refusalTitles[cause]}</b>{' '}
              <Muted>
                · {plural(count, 'message')}, last <RelativeTime at={lastAt} />
              </Muted>
            </Text>
            <Text size="sm">{detail}</Text>
            {sample && <CodeBlock label={`sample: ${refusalTitles[cause]}`}>{sample}</CodeBlock>}
          </Stack>
        </PanelRow>
      ))}
    </Panel>
  );
}
