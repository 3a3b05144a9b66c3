import { NativeSelect, Stack } from '@mantine/core';
import { IconCoins } from '@tabler/icons-react';
import { useQuery } from '@tanstack/react-query';
import { apiQuery } from '../../api/queries.ts';
import { addMonths, parseMonth, thisMonth } from '../../lib/months.ts';
import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { optionsOf } from '../../ui/filters.tsx';
import { MonthPicker } from '../../ui/month-picker.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { CurrencyBlock, type RevenueGroup } from './currency-block.tsx';

const groups: Record<RevenueGroup, string> = {
  tenant: 'By tenant',
  tier: 'By tier',
  fleet: 'By fleet',
};

const spans = {
  '3': '3 months to',
  '6': '6 months to',
  '12': '12 months to',
  '24': '24 months to',
};

export default function RevenuePage() {
  const [url, update] = useUrlState();
  const groupBy = keyOf(groups, url.groupBy) ?? 'tenant';
  const span = keyOf(spans, url.months) ?? '6';
  const to = parseMonth(url.to) ?? thisMonth();
  const query = { from: addMonths(to, 1 - Number(span)), to, groupBy };
  // Without the last answer as a placeholder, which would show tenants under the heading of tiers.
  const source = useQuery(apiQuery('/revenue', { query }));

  return (
    <Page
      title="Revenue"
      description="Before tax and less credit notes, in the month of the usage, invoiced or not."
      actions={
        <>
          <NativeSelect
            aria-label="Group by"
            data={optionsOf(groups)}
            value={groupBy}
            onChange={(event) => update({ groupBy: event.currentTarget.value })}
          />
          <NativeSelect
            aria-label="Number of months"
            data={optionsOf(spans)}
            value={span}
            onChange={(event) => update({ months: event.currentTarget.value })}
          />
          <MonthPicker label="Last month" value={to} onChange={(month) => update({ to: month })} />
        </>
      }
    >
      <Loaded source={source} lines={8}>
        {({ months, currencies }) => (
          <Stack gap={40}>
            {currencies.length === 0 && (
              <Panel>
                <Empty icon={IconCoins} title="No revenue in these months">
                  It appears once a tenant&apos;s task is placed on a device.
                </Empty>
              </Panel>
            )}
            {currencies.map((revenue) => (
              <CurrencyBlock
                key={revenue.currency}
                revenue={revenue}
                months={months}
                groupBy={groupBy}
                refetch={source.refetch}
              />
            ))}
          </Stack>
        )}
      </Loaded>
    </Page>
  );
}
