import { Text } from '@mantine/core';

import { api, type Schemas, unwrap } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { formatMoney } from '../../lib/money.ts';
import { formatMonth } from '../../lib/months.ts';
import { type Closable, Confirm, FormDialog } from '../../ui/dialogs.tsx';
import { Money } from '../../ui/money.tsx';
import { Facts } from '../../ui/panel.tsx';
import { Notice } from '../../ui/status.tsx';
import { useForm } from '../../ui/use-form.ts';
import type { Outcome } from './outcome.tsx';
import { totalsByCurrency } from './totals.ts';

type Draft = Schemas['Draft'];

const CONSEQUENCES =
  'takes the next number, is mailed to the tenant if mail is set up, and can then only be ' +
  'voided or credited. Usage that arrives later goes on the next invoice.';

export function blockerOf({ warnings }: Draft): string | undefined {
  return warnings.find(({ stops }) => stops === 'all')?.message;
}

export function FinaliseOne({ draft, month, onClose }: Closable & { draft: Draft; month: string }) {
  const { tenant, tenantName, total, currency, warnings } = draft;

  async function finalise(): Promise<string> {
    const issued = await unwrap(api.POST('/invoices', { body: { tenant, month } }));
    return `Issued ${issued.number} to ${tenantName} for ${formatMoney(issued.total, currency)}.`;
  }

  return (
    <Confirm
      title={`Finalise ${formatMonth(month)} for ${tenantName}?`}
      confirmLabel="Finalise"
      danger={false}
      action={finalise}
      onClose={onClose}
    >
      The draft comes to <b>{formatMoney(total, currency)}</b> with tax. It {CONSEQUENCES}
      {warnings.map(({ message }) => (
        <Text key={message} span display="block" mt="xs" c="var(--warn)" inherit>
          Warning: {message}
        </Text>
      ))}
    </Confirm>
  );
}

interface FinaliseAllProps extends Closable {
  /** Those not yet invoiced. */
  drafts: Draft[];
  month: string;
  onDone: (outcome: Outcome) => void;
}

export function FinaliseAll({ drafts, month, onDone, onClose }: FinaliseAllProps) {
  const form = useForm({
    initial: {},
    submit: () => unwrap(api.POST('/invoices/close-month', { body: { month } })),
    onDone(closed) {
      onDone({ ...closed, month });
      onClose();
    },
  });

  const ready = drafts.filter((draft) => !blockerOf(draft));
  const blocked = drafts.length - ready.length;
  const warned = ready.filter(({ warnings }) => warnings.length > 0).length;
  const totals = totalsByCurrency(ready).map(
    ({ currency, count, total }) =>
      [
        `${plural(count, 'draft')} in ${currency}`,
        <b>
          <Money amount={total} currency={currency} />
        </b>,
      ] as const,
  );

  return (
    <FormDialog
      title={`Finalise ${plural(ready.length, 'draft')} for ${formatMonth(month)}?`}
      submitLabel={`Finalise ${plural(ready.length, 'draft')}`}
      form={form}
      onClose={onClose}
    >
      <Facts facts={Object.fromEntries(totals)} />
      <Text size="sm">Totals include tax. Each draft {CONSEQUENCES}</Text>
      {warned > 0 && (
        <Notice tone="warn">{plural(warned, 'draft')} will be finalised despite warnings.</Notice>
      )}
      {blocked > 0 && (
        <Notice tone="neutral">{plural(blocked, 'blocked draft')} will be skipped.</Notice>
      )}
    </FormDialog>
  );
}
