import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { scaled } from '../../lib/money.ts';
import { formatTime } from '../../lib/time.ts';
import { Status, type Tone } from '../../ui/status.tsx';

type Summary = Schemas['InvoiceSummary'];

export const states: Record<Schemas['InvoiceState'], { label: string; tone: Tone }> = {
  open: { label: 'Open', tone: 'calm' },
  overdue: { label: 'Overdue', tone: 'bad' },
  paid: { label: 'Paid', tone: 'good' },
  void: { label: 'Void', tone: 'neutral' },
  issued: { label: 'Issued', tone: 'neutral' },
};

export const kinds: Record<Schemas['InvoiceKind'], string> = {
  invoice: 'Invoice',
  credit_note: 'Credit note',
};

export function isOwed({ state, balance }: Summary): boolean {
  return (state === 'open' || state === 'overdue') && scaled(balance) > 0n;
}

export function InvoiceState({ invoice }: { invoice: Summary }) {
  const { label, tone } = states[invoice.state];
  return (
    <>
      <Status tone={tone}>{label}</Status>
      {invoice.openDisputes > 0 && (
        <>
          {' '}
          <Status tone="warn">Disputed</Status>
        </>
      )}
    </>
  );
}

export function InvoiceLink({ invoice }: { invoice: { id: string; number: string } }) {
  return (
    <Link to="/invoices/$id" params={{ id: invoice.id }} style={{ whiteSpace: 'nowrap' }}>
      {invoice.number}
    </Link>
  );
}

/** An invoice's dates are days in UTC, as on its PDF, wherever it is read. */
export function Day({ on }: { on: string }) {
  return (
    <time dateTime={on.slice(0, 10)} title="In UTC">
      {formatTime(on, 'date', 'UTC')}
    </time>
  );
}
