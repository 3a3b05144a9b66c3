import { NativeSelect } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi, useWholeList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { addMonths, thisMonth } from '../../lib/months.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.ts';
import { refuseField, useForm } from '../../ui/use-form.ts';
import { PeriodState } from './period-state.tsx';
import { describePeriod, firstMonthOptions } from './periods.ts';

interface MoveProps {
  tenant: Schemas['Tenant'];
  history: Schemas['TenantPlans'];
}

function MoveDialog({ tenant, history, onClose }: Closable & MoveProps) {
  const plans = useWholeList('/plans', { query: { currency: tenant.currency } }).data ?? [];
  const form = useForm({
    initial: { plan: '', month: addMonths(thisMonth(), 1) },
    submit({ plan, month }) {
      if (!plan) throw refuseField('plan', 'choose a plan');
      const params = { path: { id: tenant.id, month } };
      return unwrap(api.PUT('/tenants/{id}/plans/{month}', { params, body: { plan } }));
    },
    onDone() {
      toast(`Changed the plan of ${tenant.name}.`);
      onClose();
    },
  });
  const period = describePeriod(form.values.month, history.items);

  return (
    <FormDialog
      title={`Move ${tenant.name} to another plan`}
      submitLabel="Move tenant"
      form={form}
      onClose={onClose}
    >
      <NativeSelect
        label="Plan"
        description={`Plans in ${tenant.currency}. It is now on ${history.current.name}.`}
        data-autofocus
        data={[
          { value: '', label: 'Choose a plan', disabled: true },
          ...plans.map(({ id, name }) => ({ value: id, label: name })),
        ]}
        {...form.field('plan')}
      />
      <NativeSelect
        label="First month"
        description={`${period}, including any usage already reported. Invoiced months cannot change.`}
        data={firstMonthOptions(history.items, history.lastInvoicedMonth)}
        {...form.field('month')}
      />
    </FormDialog>
  );
}

function History({ items }: Pick<Schemas['TenantPlans'], 'items'>) {
  const columns: Column<(typeof items)[number]>[] = [
    {
      header: 'Plan',
      cell: ({ plan }) => (
        <Link to="/plans/$id" params={{ id: plan.id }}>
          {plan.name}
        </Link>
      ),
    },
    { header: 'Months', cell: ({ from }) => describePeriod(from, items) },
    { header: 'State', cell: ({ from }) => <PeriodState from={from} periods={items} /> },
  ];
  return (
    <Table label="Plans" rows={items.toReversed()} columns={columns} rowKey={({ from }) => from} />
  );
}

/** The plans that a tenant has been on and will be, and the way to move it to another. */
export function TenantPlanPanel({ tenant }: { tenant: Schemas['Tenant'] }) {
  const mayMove = useSession().may('prices.write');
  const source = useApi('/tenants/{id}/plans', { path: { id: tenant.id } });
  const known = source.data;

  const move = known && (
    <DialogButton
      size="xs"
      dialog={(close) => <MoveDialog tenant={tenant} history={known} onClose={close} />}
    >
      Change plan
    </DialogButton>
  );
  return (
    <Panel title="Plan" flush actions={mayMove && move}>
      <Loaded source={source} lines={2}>
        {({ items }) => <History items={items} />}
      </Loaded>
    </Panel>
  );
}
