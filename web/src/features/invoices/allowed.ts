import type { Schemas } from '../../api/client.ts';

type Invoice = Pick<Schemas['Invoice'], 'state' | 'payments' | 'disputes' | 'creditable'>;
type Action = 'pay' | 'removePayment' | 'credit' | 'dispute' | 'void' | 'mail';

const VOID = 'It is void.';
const CREDIT_NOTE = 'This is a credit note, not an invoice.';

/** What each state refuses, and why. It allows the rest. */
const refusals: Record<Schemas['InvoiceState'], Partial<Record<Action, string>>> = {
  open: {},
  overdue: {},
  paid: { pay: 'Nothing is left to pay.' },
  issued: { pay: CREDIT_NOTE, credit: CREDIT_NOTE, dispute: CREDIT_NOTE },
  void: { pay: VOID, removePayment: VOID, credit: VOID, dispute: VOID, void: VOID, mail: VOID },
};

/** The reason for which an action cannot be taken now, if there is one. */
export function whyNot(action: Action, { state, payments }: Invoice): string | undefined {
  if (action === 'void' && payments.length > 0) return 'It has payments. Remove them first.';
  return refusals[state][action];
}

export function whyNotCredit(invoice: Invoice, line: string): string | undefined {
  const isSpent = !Object.hasOwn(invoice.creditable, line);
  return (
    whyNot('credit', invoice) ?? (isSpent ? 'Nothing of this line can be credited.' : undefined)
  );
}

export function whyNotDispute(invoice: Invoice, line: string): string | undefined {
  const isWaiting = invoice.disputes.some((one) => one.state === 'open' && one.line.id === line);
  return whyNot('dispute', invoice) ?? (isWaiting ? 'Its dispute awaits an answer.' : undefined);
}
