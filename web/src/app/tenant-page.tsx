import { useParams } from '@tanstack/react-router';
import type { Schemas } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { useSession } from '../api/session.ts';
import { TenantPlanPanel } from '../features/plans/tenant-plan.tsx';
import { BillingDetails } from '../features/billing-details/billing-details.tsx';
import { BillSummary } from '../features/bills/bill-summary.tsx';
import { NewTaskDialog } from '../features/tasks/task-dialogs.tsx';
import { TaskTable } from '../features/tasks/task-table.tsx';
import { TenantActions } from '../features/tenants/tenant-dialogs.tsx';
import { TenantUsage } from '../features/tenants/tenant-usage.tsx';
import { tenantColour } from '../lib/colours.ts';
import { useRange } from '../lib/use-range.ts';
import { Found } from '../ui/dead-ends.tsx';
import { DialogButton } from '../ui/dialogs.tsx';
import { ArchivedNotice } from '../ui/domain/archive-button.tsx';
import { BanButton } from '../ui/domain/ban-dialog.tsx';
import { BansInForce } from '../ui/domain/ban-table.tsx';
import { PlacementsPanel } from '../ui/domain/placements-panel.tsx';
import { Page } from '../ui/page.tsx';
import { Panel } from '../ui/panel.tsx';
import { RangePicker } from '../ui/range-picker.tsx';
import { Swatch } from '../ui/status.tsx';

function Tenant({ tenant }: { tenant: Schemas['Tenant'] }) {
  const { may } = useSession();
  const isStaff = may('fleet.read');
  const range = useRange('month');

  const newTask = (
    <DialogButton
      size="xs"
      disabledBecause={tenant.archivedAt && 'This tenant is archived. Restore it first.'}
      dialog={(close) => <NewTaskDialog tenant={tenant.id} onClose={close} />}
    >
      New task
    </DialogButton>
  );

  return (
    <Page
      title={tenant.name}
      parent={isStaff ? { label: 'Tenants', to: '/tenants' } : undefined}
      badges={isStaff && <Swatch colour={tenantColour(tenant.colourIndex)} />}
      description={
        isStaff
          ? `${tenant.id} · ${tenant.currency}`
          : 'The CPU time that your tasks have used, and where they stand.'
      }
      actions={
        <>
          <RangePicker range={range} />
          <BanButton target={{ tenant: tenant.id }} />
          {may('tenants.write') && <TenantActions tenant={tenant} />}
        </>
      }
    >
      <ArchivedNotice at={tenant.archivedAt} />
      <BansInForce of={{ tenant: tenant.id }} />
      <BillSummary tenant={tenant.id} />
      <TenantUsage tenant={tenant} range={range} />
      <Panel title="Tasks" flush actions={may('tasks.write') && newTask}>
        <TaskTable query={{ tenant: tenant.id }} />
      </Panel>
      {isStaff && <TenantPlanPanel tenant={tenant} />}
      {may('invoices.manage') && <BillingDetails tenant={tenant} />}
      {isStaff && <PlacementsPanel of={{ tenant: tenant.id }} />}
    </Page>
  );
}

export default function TenantPage() {
  const { id } = useParams({ from: '/shell/tenants/$id' });
  const source = useApi('/tenants/{id}', { path: { id } });
  return <Found source={source}>{(tenant) => <Tenant tenant={tenant} />}</Found>;
}
