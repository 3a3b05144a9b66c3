import { TextInput } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { type Closable, ConfirmButton, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { useForm } from '../../ui/use-form.ts';
import { OfferedField } from './plan-fields.tsx';

type Plan = Schemas['Plan'];

function DetailsDialog({ plan, onClose }: Closable & { plan: Plan }) {
  const form = useForm({
    initial: { name: plan.name, offered: plan.offered },
    submit: (body) => unwrap(api.PATCH('/plans/{id}', { params: { path: { id: plan.id } }, body })),
    onDone: onClose,
  });
  return (
    <FormDialog title={`Edit ${plan.name}`} submitLabel="Save" form={form} onClose={onClose}>
      <TextInput label="Name" data-autofocus {...form.field('name')} />
      <OfferedField {...form.field('offered')} />
    </FormDialog>
  );
}

function whyKept({ isDefault, currency, tenantCount, lastInvoicedMonth }: Plan): string | false {
  if (isDefault) return `New tenants in ${currency} begin on this plan, so it stays.`;
  if (tenantCount) return `It has ${plural(tenantCount, 'tenant')}.`;
  return lastInvoicedMonth !== null && 'It has priced invoices, so it stays.';
}

export function PlanActions({ plan }: { plan: Plan }) {
  const { id, name } = plan;
  const navigate = useNavigate();

  async function remove(): Promise<string> {
    await unwrap(api.DELETE('/plans/{id}', { params: { path: { id } } }));
    await navigate({ to: '/plans' });
    return `Deleted ${name}.`;
  }

  return (
    <>
      <ConfirmButton
        label="Delete"
        disabledBecause={whyKept(plan)}
        title={`Delete ${name}?`}
        confirmLabel="Delete plan"
        action={remove}
      >
        All its versions go with it. This cannot be undone.
      </ConfirmButton>
      <ButtonLink to="/plans/editor/new" search={{ copy: id }}>
        Duplicate
      </ButtonLink>
      <DialogButton dialog={(close) => <DetailsDialog plan={plan} onClose={close} />}>
        Edit details
      </DialogButton>
      <ButtonLink to="/plans/$id/edit" params={{ id }} variant="filled">
        Change prices
      </ButtonLink>
    </>
  );
}
