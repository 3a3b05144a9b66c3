import { Text, Textarea, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { CountrySelect } from '../../ui/country-select.tsx';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { toast } from '../../ui/toast.ts';
import { textOrNull, wholeNumber } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';

interface ProfileDialogProps extends Closable {
  profile: Schemas['BillingProfile'];
}

const issuedStay = (
  <Text size="sm" c="dimmed">
    Invoices already issued stay as they are.
  </Text>
);

export function DetailsDialog(props: ProfileDialogProps & { tenantName: string }) {
  const { profile, tenantName, onClose } = props;
  const form = useForm({
    initial: {
      legalName: profile.legalName ?? '',
      address: profile.address ?? '',
      country: profile.country ?? '',
      vatId: profile.vatId ?? '',
      email: profile.email ?? '',
    },
    submit: (values) =>
      unwrap(
        api.PUT('/tenants/{id}/billing/details', {
          params: { path: { id: profile.tenant } },
          body: {
            legalName: textOrNull(values.legalName),
            address: textOrNull(values.address),
            country: textOrNull(values.country),
            vatId: textOrNull(values.vatId),
            email: textOrNull(values.email),
          },
        }),
      ),
    onDone() {
      toast('The billing details are saved.');
      onClose();
    },
  });

  return (
    <FormDialog title="Billing details" submitLabel="Save" form={form} onClose={onClose}>
      <TextInput
        label="Legal name"
        placeholder={tenantName}
        data-autofocus
        {...form.field('legalName')}
      />
      <Textarea label="Address" rows={3} {...form.field('address')} />
      <CountrySelect {...form.field('country')} />
      <TextInput label="VAT id" {...form.field('vatId')} />
      <TextInput
        label="Email"
        type="email"
        description="Invoices are mailed here."
        {...form.field('email')}
      />
      {issuedStay}
    </FormDialog>
  );
}

export function TermsDialog({ profile, onClose }: ProfileDialogProps) {
  const form = useForm({
    initial: {
      taxPercent: profile.taxPercent,
      taxNote: profile.taxNote ?? '',
      paymentTermsDays: String(profile.paymentTermsDays ?? ''),
    },
    submit: ({ taxPercent, taxNote, paymentTermsDays }) =>
      unwrap(
        api.PUT('/tenants/{id}/billing/terms', {
          params: { path: { id: profile.tenant } },
          body: {
            taxPercent: taxPercent.trim(),
            taxNote: textOrNull(taxNote),
            paymentTermsDays: paymentTermsDays.trim()
              ? wholeNumber('paymentTermsDays', paymentTermsDays, 'days')
              : null,
          },
        }),
      ),
    onDone() {
      toast('The terms are saved.');
      onClose();
    },
  });

  return (
    <FormDialog title="Tax and payment terms" submitLabel="Save" form={form} onClose={onClose}>
      <TextInput
        label="Tax in percent"
        inputMode="decimal"
        data-autofocus
        {...form.field('taxPercent')}
      />
      <TextInput
        label="Tax note"
        description="Printed on invoices, for a reverse charge or an exemption."
        {...form.field('taxNote')}
      />
      <TextInput
        label="Days to pay"
        inputMode="numeric"
        description={`Leave empty for the company's ${plural(profile.companyPaymentTermsDays, 'day')}.`}
        {...form.field('paymentTermsDays')}
      />
      {issuedStay}
    </FormDialog>
  );
}
