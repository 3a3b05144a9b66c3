import { Link, useParams } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatMonth } from '../../lib/months.ts';
import { ExportButton } from '../../ui/buttons.tsx';
import { Found } from '../../ui/dead-ends.tsx';
import { DialogButton } from '../../ui/dialogs.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { Money } from '../../ui/money.tsx';
import { Page } from '../../ui/page.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { whyNot } from './allowed.ts';
import { CreditNotesPanel } from './credit-notes.tsx';
import { DisputesPanel } from './disputes.tsx';
import { EvidencePanel } from './evidence-panel.tsx';
import { InvoiceDocument } from './invoice-document.tsx';
import { Day, InvoiceLink, InvoiceState, isOwed, kinds } from './invoice-state.tsx';
import classes from './invoice.module.css';
import { MailPanel } from './mail-panel.tsx';
import { PaymentDialog, PaymentsPanel } from './payments.tsx';
import { VoidDialog, VoidNotice } from './voiding.tsx';

type Invoice = Schemas['Invoice'];

function SellersActions({ invoice }: { invoice: Invoice }) {
  return (
    <>
      <DialogButton
        disabledBecause={whyNot('void', invoice)}
        dialog={(close) => <VoidDialog invoice={invoice} onClose={close} />}
      >
        Void
      </DialogButton>
      {invoice.kind === 'invoice' && (
        <DialogButton
          variant="filled"
          disabledBecause={whyNot('pay', invoice)}
          dialog={(close) => <PaymentDialog invoice={invoice} onClose={close} />}
        >
          Record payment
        </DialogButton>
      )}
    </>
  );
}

function Summary({ invoice }: { invoice: Invoice }) {
  const { tenant, month, currency, dueOn, credits, document } = invoice;
  const isSeller = useSession().may('invoices.manage');
  const corrected = document.corrects.join(', ') || undefined;
  return (
    <Panel title="Summary">
      <Facts
        facts={{
          Tenant: isSeller ? <TenantName id={tenant} /> : undefined,
          Month: (
            <Link to="/tenants/$id/bill" params={{ id: tenant }} search={{ month }}>
              {formatMonth(month)}
            </Link>
          ),
          Plan: document.plan?.name,
          Corrects: credits ? <InvoiceLink invoice={credits} /> : corrected,
          Issued: <Day on={invoice.issuedAt} />,
          Due: dueOn ? <Day on={dueOn} /> : undefined,
          Total: <Money amount={invoice.total} currency={currency} />,
          'To pay': isOwed(invoice) ? (
            <b>
              <Money amount={invoice.balance} currency={currency} />
            </b>
          ) : undefined,
        }}
      />
    </Panel>
  );
}

function AmountDue({ invoice }: { invoice: Invoice }) {
  const { month, balance, currency, dueOn } = invoice;
  if (!isOwed(invoice) || !dueOn) return `For ${formatMonth(month)}`;
  return (
    <>
      For {formatMonth(month)} · <Money amount={balance} currency={currency} /> due by{' '}
      <Day on={dueOn} />
    </>
  );
}

function InvoiceView({ invoice }: { invoice: Invoice }) {
  const mayManage = useSession().may('invoices.manage');
  const { id, number, voidedAt, document } = invoice;
  const fetchPdf = () =>
    unwrap(api.GET('/invoices/{id}/pdf', { params: { path: { id } }, parseAs: 'blob' }));

  return (
    <Page
      title={`${kinds[invoice.kind]} ${number}`}
      parent={{ label: 'Invoices', to: '/invoices' }}
      badges={<InvoiceState invoice={invoice} />}
      description={<AmountDue invoice={invoice} />}
      actions={
        <>
          <ExportButton label="Download PDF" fileName={`${number}.pdf`} fetchFile={fetchPdf} />
          {mayManage && <SellersActions invoice={invoice} />}
        </>
      }
    >
      {voidedAt && <VoidNotice invoice={invoice} voidedAt={voidedAt} />}
      <div className={classes.layout}>
        <div className={classes.stack}>
          <InvoiceDocument invoice={invoice} />
          <EvidencePanel invoice={invoice} />
          <DisputesPanel invoice={invoice} />
        </div>
        <div className={classes.stack}>
          <Summary invoice={invoice} />
          {isOwed(invoice) && document.paymentInstructions && (
            <Panel title="How to pay">
              <div className={classes.written}>{document.paymentInstructions}</div>
            </Panel>
          )}
          <PaymentsPanel invoice={invoice} />
          <CreditNotesPanel invoice={invoice} />
          {mayManage && <MailPanel invoice={invoice} />}
        </div>
      </div>
    </Page>
  );
}

export default function InvoicePage() {
  const { id } = useParams({ from: '/shell/invoices/$id' });
  const source = useApi('/invoices/{id}', { path: { id } });
  return <Found source={source}>{(invoice) => <InvoiceView invoice={invoice} />}</Found>;
}
