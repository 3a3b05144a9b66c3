import { Group, SimpleGrid } from '@mantine/core';
import { IconArrowsExchange } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useTiers } from '../../api/directory.ts';
import { useApi, useWholeList } from '../../api/queries.ts';
import { formatShare } from '../../lib/format.ts';
import { isZero, negated, scaled } from '../../lib/money.ts';
import { formatMonth, lastMonth, parseMonth } from '../../lib/months.ts';
import { useUrlState } from '../../lib/url-state.ts';
import { BillLines } from '../../ui/domain/bill-lines.tsx';
import { type SubpageProps, TenantSubpage } from '../../ui/domain/tenant-subpage.tsx';
import { SelectFilter } from '../../ui/filters.tsx';
import { Money } from '../../ui/money.tsx';
import { MonthPicker } from '../../ui/month-picker.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { Notice } from '../../ui/status.tsx';

type WhatIf = Schemas['WhatIf'];

function Choices({ tenant }: { tenant: Schemas['Tenant'] }) {
  const [url] = useUrlState();
  const tiers = useTiers().options;
  const plans = useWholeList('/plans', { query: { currency: tenant.currency } }).data ?? [];
  const tasks = useWholeList('/tasks', { query: { tenant: tenant.id } }).data ?? [];
  return (
    <Group gap="xs">
      <SelectFilter
        name="plan"
        label="Plan"
        any="The same plan"
        width={220}
        options={plans.map(({ id, name }) => ({ value: id, label: name }))}
      />
      <SelectFilter name="tier" label="Tier" any="The same tiers" width={160} options={tiers} />
      {url.tier && (
        <SelectFilter
          name="task"
          label="Task to move"
          any="For all tasks"
          width={180}
          options={tasks.map(({ id }) => ({ value: id, label: `For ${id}` }))}
        />
      )}
    </Group>
  );
}

function DifferenceStat({ whatIf: { difference, actual, currency } }: { whatIf: WhatIf }) {
  if (isZero(difference)) return <Stat label="Difference" value="None" />;
  const isCheaper = scaled(difference) < 0n;
  const size = isCheaper ? negated(difference) : difference;
  const direction = isCheaper ? 'less' : 'more';
  return (
    <Stat
      label="Difference"
      value={
        <>
          <Money amount={size} currency={currency} /> {direction}
        </>
      }
      note={
        !isZero(actual.subtotal) &&
        `${formatShare(scaled(size), scaled(actual.subtotal))} ${direction}`
      }
    />
  );
}

function Comparison({ whatIf, movesTier }: { whatIf: WhatIf; movesTier: boolean }) {
  const { month, currency } = whatIf;
  if (whatIf.actual.lines.length === 0) {
    return (
      <Panel>
        <Empty icon={IconArrowsExchange} title={`Nothing was used in ${formatMonth(month)}`}>
          Choose a month in which a task ran.
        </Empty>
      </Panel>
    );
  }

  const sides = Object.entries({ 'As it was': whatIf.actual, 'What if': whatIf.alternative });
  return (
    <>
      <Stats>
        {sides.map(([label, { subtotal }]) => (
          <Stat
            key={label}
            label={label}
            value={<Money amount={subtotal} currency={currency} />}
            note="Before tax, with any late usage"
          />
        ))}
        <DifferenceStat whatIf={whatIf} />
      </Stats>
      {movesTier && (
        <Notice tone="neutral">
          This prices the same ticks. On another tier, a task may get more or less of a busy device.
        </Notice>
      )}
      <SimpleGrid cols={{ base: 1, md: 2 }} style={{ alignItems: 'start' }}>
        {sides.map(([label, side]) => (
          <Panel key={label} title={label} description={side.plan.name} flush>
            <BillLines label={label} statement={side} currency={currency} />
          </Panel>
        ))}
      </SimpleGrid>
    </>
  );
}

function WhatIfForTenant({ tenant, parent }: SubpageProps) {
  const [url, update] = useUrlState();
  const month = parseMonth(url.month) ?? lastMonth();
  const { plan, tier } = url;
  const query = { month, plan, tier, task: tier && url.task };
  const source = useApi('/tenants/{id}/what-if', { path: { id: tenant.id }, query });

  return (
    <Page
      title="What if"
      parent={parent}
      description="A month's real usage, priced on another plan or tier. Nothing is changed."
      actions={<MonthPicker value={month} onChange={(next) => update({ month: next })} />}
    >
      <Choices tenant={tenant} />
      {!plan && !tier && <Notice tone="calm">Choose a plan or a tier to compare.</Notice>}
      <Loaded source={source} lines={8}>
        {(whatIf) => <Comparison whatIf={whatIf} movesTier={tier !== undefined} />}
      </Loaded>
    </Page>
  );
}

export default function WhatIfPage() {
  return <TenantSubpage>{(props) => <WhatIfForTenant {...props} />}</TenantSubpage>;
}
