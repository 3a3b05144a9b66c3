import { Button, Group, Skeleton } from '@mantine/core';
import { useDisclosure } from '@mantine/hooks';
import type { Schemas } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { formatTime } from '../../lib/time.ts';
import { PageButtons, type Paging } from '../data-table.tsx';
import { Muted } from '../figures.tsx';
import { Money } from '../money.tsx';
import { Quantity } from './bill-lines.tsx';
import { BillRow, WideRow } from './bill-rows.tsx';

/** A month's days fit on one page. */
const PAGE_SIZES = { task: 20, device: 10, day: 31 };

type Level = keyof typeof PAGE_SIZES;

interface BreakdownProps {
  of: { invoice: string } | { tenant: string; month: string };
  line: Schemas['BillLine'];
  currency: string;
  /** What has been opened on the way here. */
  within?: { task?: string; device?: string };
}

function levelBelow({ within }: BreakdownProps): Level {
  if (within?.device) return 'day';
  return within?.task ? 'device' : 'task';
}

function depthOf({ within = {} }: BreakdownProps): number {
  return Object.keys(within).length + 1;
}

function useShares(props: BreakdownProps) {
  const { of, line, within } = props;
  const query = { line: line.id, limit: PAGE_SIZES[levelBelow(props)], ...within };
  const [path, params] =
    'invoice' in of
      ? (['/invoices/{id}/breakdown', { path: { id: of.invoice }, query }] as const)
      : ([
          '/tenants/{id}/bill/breakdown',
          { path: { id: of.tenant }, query: { ...query, month: of.month } },
        ] as const);
  return usePagedList(path, params);
}

function ShareRows(props: BreakdownProps & { share: Schemas['Breakdown']['items'][number] }) {
  const { share, line, currency, within } = props;
  const [isOpen, { toggle }] = useDisclosure();
  const level = levelBelow(props);
  const isDay = level === 'day';
  return (
    <>
      <BillRow
        kind="share"
        depth={depthOf(props)}
        label={isDay ? formatTime(share.key, 'weekday', 'UTC') : share.key}
        opener={isDay ? undefined : { isOpen, toggle }}
        quantity={<Quantity value={share.quantity} unit={line.unit} />}
        amount={<Money amount={share.amount} currency={currency} />}
      />
      {isOpen && <LineBreakdown {...props} within={{ ...within, [level]: share.key }} />}
    </>
  );
}

function SharePager({ paging, all }: { paging: Paging; all: string }) {
  return (
    <Group gap={6}>
      <Muted>
        {all}, page {paging.page}
      </Muted>
      <PageButtons paging={paging} size="compact-xs" />
    </Group>
  );
}

/** The rows under an opened line: its tasks, which open to devices, which open to days. */
export function LineBreakdown(props: BreakdownProps) {
  const { answer, error, refetch, paging } = useShares(props);
  const depth = depthOf(props);

  if (!answer) {
    return (
      <WideRow kind="share" depth={depth}>
        {error ? (
          <Group gap="xs" role="alert">
            {error.message}
            <Button size="compact-xs" onClick={() => void refetch()}>
              Try again
            </Button>
          </Group>
        ) : (
          <Skeleton h={14} my={3} w="40%" role="status" aria-label="Loading" aria-busy />
        )}
      </WideRow>
    );
  }
  return (
    <>
      {answer.items.map((share) => (
        <ShareRows key={share.key} {...props} share={share} />
      ))}
      {(paging.next ?? paging.previous) && (
        <WideRow kind="share" depth={depth}>
          <SharePager paging={paging} all={plural(answer.count, answer.by)} />
        </WideRow>
      )}
    </>
  );
}
