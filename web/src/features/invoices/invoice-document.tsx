import { Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { countryName } from '../../lib/countries.ts';
import { isZero, negated, scaled, sumAmounts } from '../../lib/money.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { BillLines } from '../../ui/domain/bill-lines.tsx';
import { LineBreakdown } from '../../ui/domain/line-breakdown.tsx';
import { StatementNotes } from '../../ui/domain/statement-notes.tsx';
import { Panel } from '../../ui/panel.tsx';
import { whyNotCredit, whyNotDispute } from './allowed.ts';
import { CreditDialog } from './credit-notes.tsx';
import { DisputeDialog } from './dispute-dialogs.tsx';
import classes from './invoice.module.css';

type Invoice = Schemas['Invoice'];

function Party({ role, party }: { role: string; party: Schemas['Party'] }) {
  const { name, address, country, vatId, email } = party;
  const lines = [address, country && countryName(country), vatId && `VAT id ${vatId}`, email];
  return (
    <div className={classes.written}>
      <Text size="xs" c="dimmed">
        {role}
      </Text>
      <b>{name ?? 'Not stated'}</b>
      <div>{lines.filter(Boolean).join('\n')}</div>
    </div>
  );
}

const lineActions = {
  seller: { verb: 'Credit', whyNot: whyNotCredit, Dialog: CreditDialog },
  buyer: { verb: 'Dispute', whyNot: whyNotDispute, Dialog: DisputeDialog },
};

function LineAction({ invoice, line }: { invoice: Invoice; line: Schemas['BillLine'] }) {
  const isSeller = useSession().may('invoices.manage');
  const { verb, whyNot, Dialog } = lineActions[isSeller ? 'seller' : 'buyer'];
  return (
    <DialogButton
      size="compact-xs"
      aria-label={`${verb} ${line.description}`}
      disabledBecause={whyNot(invoice, line.id)}
      dialog={(close) => <Dialog invoice={invoice} line={line} onClose={close} />}
    >
      {verb}
    </DialogButton>
  );
}

/** From the total to what is left of it. */
function settlementOf({ state, payments, creditNotes, balance }: Invoice) {
  const standing = creditNotes.filter((note) => note.state !== 'void');
  const reductions = [
    { label: 'Credit notes', amount: sumAmounts(standing.map(({ total }) => total)) },
    { label: 'Payments', amount: negated(sumAmounts(payments.map(({ amount }) => amount))) },
  ].filter(({ amount }) => !isZero(amount));
  if (state === 'void' || reductions.length === 0) return [];
  const label = scaled(balance) < 0n ? 'Overpaid' : 'Still to pay';
  return [...reductions, { label, amount: balance }];
}

/** What was issued, as it was issued. */
export function InvoiceDocument({ invoice }: { invoice: Invoice }) {
  const { id, document, currency } = invoice;
  return (
    <Panel flush>
      <div className={classes.parties}>
        <Party role="From" party={document.seller} />
        <Party role="To" party={document.buyer} />
      </div>
      <BillLines
        label="Lines"
        statement={document}
        currency={currency}
        breakdown={(line) => <LineBreakdown of={{ invoice: id }} line={line} currency={currency} />}
        action={
          invoice.kind === 'invoice'
            ? (line) => <LineAction invoice={invoice} line={line} />
            : undefined
        }
        afterTotal={settlementOf(invoice)}
      />
      <StatementNotes taxes={document.taxes} notes={document.notes} />
    </Panel>
  );
}
