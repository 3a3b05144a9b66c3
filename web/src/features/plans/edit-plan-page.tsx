import { NativeSelect } from '@mantine/core';
import { useNavigate, useParams } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { addMonths, thisMonth } from '../../lib/months.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { Found } from '../../ui/dead-ends.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import { CopyPrices } from './copy-prices.tsx';
import { draftAt, termsOf } from './draft.ts';
import { describePeriod, firstMonthOptions } from './periods.ts';
import { PlanEditor } from './plan-editor.tsx';

function VersionEditor({ plan }: { plan: Schemas['PlanDetail'] }) {
  const { id, name, currency, versions } = plan;
  const navigate = useNavigate();
  const [url] = useUrlState();
  const months = firstMonthOptions(versions, plan.lastInvoicedMonth);
  // Next month by default, which changes no bill that a tenant has seen.
  const first = months.find(({ value }) => value === url.from)?.value ?? addMonths(thisMonth(), 1);

  const form = useForm({
    initial: { month: first, terms: draftAt(plan, first) },
    submit: ({ month, terms }) =>
      unwrap(
        api.PUT('/plans/{id}/versions/{month}', {
          params: { path: { id, month } },
          body: { terms: termsOf(terms) },
        }),
      ),
    onDone(_, { month }) {
      toast(`Saved the prices of ${name}.`);
      void navigate({ to: '/plans/$id', params: { id }, search: { version: month } });
    },
  });
  const { month } = form.values;
  const replaces = versions.some(({ from }) => from === month);

  return (
    <Page
      title={`Prices of ${name}`}
      parent={{ label: 'Plans', to: '/plans' }}
      description={`In ${currency}, before tax.`}
      actions={<CopyPrices onCopy={(terms) => form.set({ terms })} />}
    >
      <PlanEditor
        form={form}
        terms={form.field('terms')}
        currency={currency}
        submitLabel={replaces ? 'Replace version' : 'Add version'}
        consequence={`${describePeriod(month, versions)}. This plan now has ${plural(plan.tenantCount ?? 0, 'tenant')}.`}
        cancel={
          <ButtonLink to="/plans/$id" params={{ id }}>
            Cancel
          </ButtonLink>
        }
      >
        <Panel
          title="Version"
          description="It prices whole months, until the next version begins. Invoiced months cannot change."
        >
          <NativeSelect label="First month" maw={240} data={months} {...form.field('month')} />
        </Panel>
      </PlanEditor>
    </Page>
  );
}

export default function EditPlanPage() {
  const { id } = useParams({ from: '/shell/plans/$id/edit' });
  const source = useApi('/plans/{id}', { path: { id } });
  return <Found source={source}>{(plan) => <VersionEditor plan={plan} />}</Found>;
}
