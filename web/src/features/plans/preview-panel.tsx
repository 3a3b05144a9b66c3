import { Divider, Stack, Text } from '@mantine/core';
import { Fragment } from 'react';
import type { Schemas } from '../../api/client.ts';
import { formatDuration } from '../../lib/format.ts';
import { sumAmounts } from '../../lib/money.ts';
import { Muted } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { DecimalInput } from './decimal-input.tsx';
import type { Charge } from './meters.ts';
import classes from './plans.module.css';
import { errorIn, type PlanPreview } from './use-preview.ts';

const adjustments: Partial<Record<Schemas['BillLine']['kind'], string>> = {
  fee: 'Flat fees',
  minimum: 'Top-up to the minimum',
  maximum: 'Reduction to the maximum',
};

function unitNote({ tier, unit }: Charge, quantity: string): string {
  return tier && /^\d+$/.test(quantity) ? `${unit}s, ${formatDuration(quantity)}` : `${unit}s`;
}

function Totals({ answer, currency }: { answer: Schemas['PlanPreview']; currency: string }) {
  const facts = Object.entries(adjustments).map(([kind, label]) => {
    const amounts = answer.lines.filter((line) => line.kind === kind).map(({ amount }) => amount);
    const total = <Money amount={sumAmounts(amounts)} currency={currency} />;
    return [label, amounts.length > 0 ? total : undefined] as const;
  });
  const subtotal = (
    <Text span size="lg" fw={600} lh={1.2}>
      <Money amount={answer.subtotal} currency={currency} />
    </Text>
  );
  return <Facts facts={{ ...Object.fromEntries(facts), 'Total before tax': subtotal }} />;
}

export function PreviewPanel({ preview }: { preview: PlanPreview }) {
  const { source, currency, charges, refusals } = preview;

  function sampleRow(charge: Charge) {
    const line = source.data?.answer?.lines.find(({ id }) => id === charge.id);
    return (
      <Fragment key={charge.id}>
        <div>
          <Text size="sm" lh={1.25}>
            {charge.label}
          </Text>
          <Text size="xs" lh={1.25} c="dimmed">
            {unitNote(charge, preview.quantityOf(charge))}
          </Text>
        </div>
        <DecimalInput
          size="xs"
          aria-label={`Sample of ${charge.label}`}
          value={preview.sampleOf(charge)}
          error={errorIn(refusals, `quantities.${charge.id}`)}
          onChange={(typed) => preview.setSample(charge, typed)}
        />
        <div>{line ? <Money amount={line.amount} currency={currency} /> : <Muted />}</div>
      </Fragment>
    );
  }

  return (
    <Panel title="Preview" description="One tenant's month, priced as an invoice would be.">
      <Stack gap="sm" aria-busy={preview.isBehind}>
        <div className={classes.sample}>{charges.map(sampleRow)}</div>
        <Divider color="var(--line)" />
        <Loaded source={source} lines={1}>
          {({ answer }) =>
            answer ? (
              <Totals answer={answer} currency={currency} />
            ) : (
              <Notice tone="neutral">Correct the marked fields to see the amounts.</Notice>
            )
          }
        </Loaded>
      </Stack>
    </Panel>
  );
}
