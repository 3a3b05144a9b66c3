import { Button, Group, SimpleGrid, Stack, Textarea, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { CheckboxField } from '../../ui/checkbox-field.tsx';
import { CountrySelect } from '../../ui/country-select.tsx';
import { FormFrame } from '../../ui/form.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.ts';
import { textOrNull, wholeNumber } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';

const SUGGESTED_GRACE_DAYS = 5;

function CompanyForm({ company }: { company: Schemas['Company'] }) {
  const form = useForm({
    initial: {
      name: company.name ?? '',
      address: company.address ?? '',
      country: company.country ?? '',
      vatId: company.vatId ?? '',
      email: company.email ?? '',
      paymentTermsDays: String(company.paymentTermsDays),
      paymentInstructions: company.paymentInstructions ?? '',
      isAutomatic: company.autoFinaliseAfterDays !== null,
      autoFinaliseAfterDays: String(company.autoFinaliseAfterDays ?? SUGGESTED_GRACE_DAYS),
    },
    submit(values) {
      const body = {
        name: textOrNull(values.name),
        address: textOrNull(values.address),
        country: textOrNull(values.country),
        vatId: textOrNull(values.vatId),
        email: textOrNull(values.email),
        paymentTermsDays: wholeNumber('paymentTermsDays', values.paymentTermsDays, 'days'),
        paymentInstructions: textOrNull(values.paymentInstructions),
        autoFinaliseAfterDays: values.isAutomatic
          ? wholeNumber('autoFinaliseAfterDays', values.autoFinaliseAfterDays, 'days')
          : null,
      };
      return unwrap(api.PUT('/company', { body }));
    },
    onDone: () => toast('Saved the company details.'),
  });

  const save = (
    <Group>
      <Button type="submit" variant="filled" loading={form.isPending}>
        Save
      </Button>
    </Group>
  );

  return (
    <FormFrame form={form} buttons={save}>
      <Panel title="Seller">
        <Stack gap="sm">
          <TextInput label="Legal name" {...form.field('name')} />
          <Textarea label="Address" rows={3} {...form.field('address')} />
          <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
            <CountrySelect {...form.field('country')} />
            <TextInput label="VAT id" {...form.field('vatId')} />
          </SimpleGrid>
          <TextInput label="Billing email" type="email" {...form.field('email')} />
        </Stack>
      </Panel>
      <Panel title="Payment">
        <Stack gap="sm">
          <TextInput
            label="Days to pay"
            description="From the invoice's date, unless a tenant has terms of its own."
            inputMode="numeric"
            styles={{ wrapper: { width: 120 } }}
            {...form.field('paymentTermsDays')}
          />
          <Textarea
            label="Payment instructions"
            description="Such as your bank account. Printed on every invoice."
            rows={3}
            {...form.field('paymentInstructions')}
          />
        </Stack>
      </Panel>
      <Panel title="Month end">
        <Stack gap="sm">
          <CheckboxField
            label="Finalise drafts automatically"
            description="A draft with missing billing details, or with more ticks than an hour holds, still waits for you."
            {...form.field('isAutomatic')}
          />
          {form.values.isAutomatic && (
            <TextInput
              label="Days after the month ends"
              description="Time for sleeping devices to report. Later usage goes on the next invoice."
              inputMode="numeric"
              styles={{ wrapper: { width: 120 } }}
              {...form.field('autoFinaliseAfterDays')}
            />
          )}
        </Stack>
      </Panel>
    </FormFrame>
  );
}

export default function CompanyPage() {
  const source = useApi('/company', {});
  return (
    <Page
      title="Company"
      description="What new invoices say about you. Those already final keep their details."
    >
      <Stack maw={560}>
        <Loaded source={source} lines={8}>
          {(company) => <CompanyForm company={company} />}
        </Loaded>
      </Stack>
    </Page>
  );
}
