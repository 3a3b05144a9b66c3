import type { Schemas } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { MonthToDate } from '../features/bills/month-to-date.tsx';
import { WaitingGrantsPanel } from '../features/grants/grant-panels.tsx';
import { UnpaidInvoices } from '../features/invoices/unpaid-invoices.tsx';
import { TaskTable } from '../features/tasks/task-table.tsx';
import { formatMonth, thisMonth } from '../lib/months.ts';
import { useRange } from '../lib/use-range.ts';
import { ButtonLink } from '../ui/buttons.tsx';
import { Found } from '../ui/dead-ends.tsx';
import { ArchivedNotice } from '../ui/domain/archive-button.tsx';
import { BansInForce } from '../ui/domain/ban-table.tsx';
import { UsageChart } from '../ui/domain/usage-chart.tsx';
import { Page } from '../ui/page.tsx';
import { Panel } from '../ui/panel.tsx';

function Home({ tenant: { id, name, archivedAt } }: { tenant: Schemas['Tenant'] }) {
  const range = useRange('month');
  return (
    <Page
      title={name}
      description={`What you will pay for ${formatMonth(thisMonth())}, and why.`}
      actions={
        <ButtonLink to="/tenants/$id/bill" params={{ id }}>
          Open the bill
        </ButtonLink>
      }
    >
      <ArchivedNotice at={archivedAt} />
      <MonthToDate tenant={id}>
        <UnpaidInvoices tenant={id} />
      </MonthToDate>
      <BansInForce of={{ tenant: id }} />
      <WaitingGrantsPanel />
      <Panel title="Tasks" flush>
        <TaskTable query={{ tenant: id }} />
      </Panel>
      <UsageChart range={range} groupBy="task" of={{ tenant: id }} />
    </Page>
  );
}

export default function TenantHome({ id }: { id: string }) {
  const source = useApi('/tenants/{id}', { path: { id } });
  return <Found source={source}>{(tenant) => <Home tenant={tenant} />}</Found>;
}
