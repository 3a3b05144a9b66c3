import { useParams } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatUnitPrice } from '../../lib/money.ts';
import { formatMonth, parseMonth, thisMonth } from '../../lib/months.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { Found } from '../../ui/dead-ends.tsx';
import { Count, Muted } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Columns, Facts, Panel } from '../../ui/panel.tsx';
import { Label } from '../../ui/status.tsx';
import { PeriodState } from './period-state.tsx';
import { describePeriod, versionAt } from './periods.ts';
import { PlanActions } from './plan-actions.tsx';
import { visibilityOf } from './plan-fields.tsx';
import { PreviewPanel } from './preview-panel.tsx';
import { PriceList } from './price-list.tsx';
import { usePlanPreview } from './use-preview.ts';
import { VersionsPanel } from './versions-panel.tsx';

function Plan({ plan }: { plan: Schemas['PlanDetail'] }) {
  const { currency, versions, tenantCount, lastInvoicedMonth } = plan;
  const { may, tenant } = useSession();
  const [url] = useUrlState();
  const { from, terms } = versionAt(plan, parseMonth(url.version) ?? thisMonth());
  const preview = usePlanPreview(currency, terms);

  const limit = (amount?: string | null) => (amount ? formatUnitPrice(amount, currency) : 'none');
  const facts = {
    Currency: currency,
    'Visible to': tenant ? undefined : visibilityOf(plan),
    'Tenants this month': tenantCount === null ? undefined : <Count value={tenantCount} />,
    'Last invoiced': lastInvoicedMonth ? formatMonth(lastInvoicedMonth) : <Muted>Never</Muted>,
  };

  return (
    <Page
      title={plan.name}
      parent={{ label: 'Plans', to: '/plans' }}
      badges={plan.isDefault && <Label>Default</Label>}
      description={plan.id}
      actions={may('prices.write') && <PlanActions plan={plan} />}
    >
      <Columns
        main={
          <>
            <Panel
              title="Prices"
              description={`${describePeriod(from, versions)}. Monthly minimum: ${limit(terms.minimum)}. Maximum: ${limit(terms.maximum)}.`}
              actions={<PeriodState from={from} periods={versions} />}
              flush
            >
              <PriceList terms={terms} currency={currency} />
            </Panel>
            <VersionsPanel plan={plan} shown={from} />
          </>
        }
        side={
          <>
            <Panel title="Details">
              <Facts facts={facts} />
            </Panel>
            <PreviewPanel preview={preview} />
          </>
        }
      />
    </Page>
  );
}

export default function PlanPage() {
  const { id } = useParams({ from: '/shell/plans/$id' });
  const source = useApi('/plans/{id}', { path: { id } });
  return <Found source={source}>{(plan) => <Plan plan={plan} />}</Found>;
}
