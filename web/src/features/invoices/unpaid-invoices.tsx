import { Group, Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import { useWholeList } from '../../api/queries.ts';
import { Money } from '../../ui/money.tsx';
import { FailedPanel, Panel, PanelRow } from '../../ui/panel.tsx';
import { Day, InvoiceLink, InvoiceState } from './invoice-state.tsx';

/** Overdue ones first. It takes no room while nothing is owed. */
export function UnpaidInvoices({ tenant }: { tenant: string }) {
  const overdue = useWholeList('/invoices', { query: { tenant, state: 'overdue' } });
  const open = useWholeList('/invoices', { query: { tenant, state: 'open' } });
  const failed = [overdue, open].find(({ data, error }) => error && !data);
  if (failed?.error) {
    return <FailedPanel title="Unpaid invoices" error={failed.error} retry={failed.refetch} />;
  }
  const unpaid = [...(overdue.data ?? []), ...(open.data ?? [])];
  if (unpaid.length === 0) return null;

  return (
    <Panel
      title="Unpaid invoices"
      flush
      actions={
        <Link to="/invoices" search={{ tenant }}>
          All invoices
        </Link>
      }
    >
      {unpaid.map((invoice) => (
        <PanelRow key={`${invoice.id} ${invoice.state}`}>
          <Group justify="space-between" align="flex-start" wrap="nowrap">
            <Stack gap={2}>
              <Group gap={6}>
                <InvoiceLink invoice={invoice} />
                <InvoiceState invoice={invoice} />
              </Group>
              {invoice.dueOn && (
                <Text size="xs" c="dimmed">
                  Due <Day on={invoice.dueOn} />
                </Text>
              )}
            </Stack>
            <b>
              <Money amount={invoice.balance} currency={invoice.currency} />
            </b>
          </Group>
        </PanelRow>
      ))}
    </Panel>
  );
}
