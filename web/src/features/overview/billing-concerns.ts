import { useApi, useWholeList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { formatMoney } from '../../lib/money.ts';
import { formatMonth, lastMonth } from '../../lib/months.ts';
import type { Concern } from './concern.ts';

const inEnglish = new Intl.ListFormat('en-GB');

/** Nothing for a role that cannot act on invoices. */
export function useBillingConcerns(): Concern[] {
  const allowed = { enabled: useSession().may('invoices.manage') };
  const month = lastMonth();
  const drafts = useApi('/drafts', { query: { month, limit: 1 } }, allowed).data?.open ?? 0;
  const receivables = useApi('/receivables', {}, allowed).data?.currencies ?? [];
  const disputes = useWholeList('/disputes', { query: { state: 'open' } }, allowed).data ?? [];

  const late = receivables.filter(({ overdueCount }) => overdueCount > 0);
  const overdue = late.reduce((count, { overdueCount }) => count + overdueCount, 0);
  const owed = late.map((owing) => formatMoney(owing.overdue, owing.currency));

  return [
    {
      count: overdue,
      title: plural(overdue, 'overdue invoice'),
      why: `${inEnglish.format(owed)} unpaid.`,
      tone: 'bad',
      action: { label: 'Show', to: '/invoices', search: { state: 'overdue' } },
    },
    {
      count: disputes.length,
      title: plural(disputes.length, 'open dispute'),
      why: 'Waiting for your answer.',
      tone: 'warn',
      action: { label: 'Answer', to: '/invoices' },
    },
    {
      count: drafts,
      title: `${plural(drafts, 'draft')} to finalise`,
      why: `For ${formatMonth(month)}.`,
      tone: 'calm',
      action: { label: 'Review', to: '/month-end' },
    },
  ];
}
