import { NativeSelect, SimpleGrid, TextInput } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { suggestId } from '../../lib/format.ts';
import { thisMonth } from '../../lib/months.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { Found } from '../../ui/dead-ends.tsx';
import { IdField } from '../../ui/id-field.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import { CopyPrices } from './copy-prices.tsx';
import { draftAt, termsOf } from './draft.ts';
import { PlanEditor } from './plan-editor.tsx';
import { OfferedField } from './plan-fields.tsx';

function NewPlan({ original }: { original: Schemas['PlanDetail'] }) {
  const navigate = useNavigate();
  const form = useForm({
    initial: {
      name: '',
      id: '',
      currency: original.currency,
      offered: false,
      terms: draftAt(original, thisMonth()),
    },
    submit({ id, terms, ...rest }) {
      const body = { ...rest, id: id || suggestId(rest.name), terms: termsOf(terms) };
      return unwrap(api.POST('/plans', { body }));
    },
    onDone({ id, name }) {
      toast(`Added ${name}.`);
      void navigate({ to: '/plans/$id', params: { id } });
    },
  });

  return (
    <Page
      title="New plan"
      parent={{ label: 'Plans', to: '/plans' }}
      description={`It begins with the prices of ${original.name}.`}
      actions={<CopyPrices onCopy={(terms) => form.set({ terms })} />}
    >
      <PlanEditor
        form={form}
        terms={form.field('terms')}
        currency={form.values.currency}
        submitLabel="Add plan"
        consequence="No bill changes until you move a tenant to this plan."
        cancel={<ButtonLink to="/plans">Cancel</ButtonLink>}
      >
        <Panel title="Plan">
          <SimpleGrid cols={{ base: 1, sm: 3 }} spacing="xs" mb="sm">
            <TextInput label="Name" {...form.field('name')} />
            <IdField forName={form.values.name} {...form.field('id')} />
            <NativeSelect
              label="Currency"
              description="Only tenants in this currency can be on the plan."
              data={Intl.supportedValuesOf('currency')}
              {...form.field('currency')}
            />
          </SimpleGrid>
          <OfferedField {...form.field('offered')} />
        </Panel>
      </PlanEditor>
    </Page>
  );
}

export default function NewPlanPage() {
  const [url] = useUrlState();
  const source = useApi('/plans/{id}', { path: { id: url.copy ?? 'default' } });
  return <Found source={source}>{(plan) => <NewPlan key={plan.id} original={plan} />}</Found>;
}
