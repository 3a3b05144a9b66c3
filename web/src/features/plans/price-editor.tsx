import { NativeSelect, Stack, Text, Title } from '@mantine/core';
import { formatDecimal, formatMoney, formatUnitPrice, isZero } from '../../lib/money.ts';
import { optionsOf } from '../../ui/filters.tsx';
import { PanelRow } from '../../ui/panel.tsx';
import { BandsEditor } from './bands-editor.tsx';
import { DecimalInput } from './decimal-input.tsx';
import { type Price, type PriceDraft, priceOf } from './draft.ts';
import { type Charge, modelHints, modelLabels } from './meters.ts';
import classes from './plans.module.css';
import { type ErrorAt, usePricePreview } from './use-preview.ts';

const USUAL_TICKS_PER_PRICE = '1000000';

interface WorkingProps {
  price: Price;
  currency: string;
  quantity: string;
}

/** How the engine arrives at the sample's amount, for a price with more than one step to it. */
function Working({ price, currency, quantity }: WorkingProps) {
  const answer = usePricePreview(currency, price, quantity).source.data?.answer;
  const parts = (answer?.steps ?? []).map(
    (step) =>
      `${formatDecimal(step.quantity)} at ${formatUnitPrice(step.unitPrice, currency, step.per)}`,
  );
  if (answer && !isZero(answer.fees)) parts.push(`${formatMoney(answer.fees, currency)} in fees`);

  return (
    <Text size="xs" c="dimmed">
      {modelHints[price.model]}{' '}
      {answer && (
        <>
          The sample costs <b>{formatMoney(answer.amount, currency)}</b>: {parts.join(' + ')}.
        </>
      )}
    </Text>
  );
}

interface PriceEditorProps {
  charge: Charge;
  draft: PriceDraft;
  currency: string;
  sampleQuantity: string;
  /** Takes a path within the terms. */
  errorAt: ErrorAt;
  onChange: (draft: PriceDraft) => void;
}

export function PriceEditor(props: PriceEditorProps) {
  const { charge, draft, currency, onChange } = props;
  const { model } = draft;
  const price = priceOf(draft);
  const errorAt = (path: string) => props.errorAt(`${charge.path}.${path}`);
  const models = optionsOf(charge.tier ? { ...modelLabels, none: 'Not offered' } : modelLabels);

  const field = (name: Exclude<keyof PriceDraft, 'model' | 'bands'>) => ({
    value: draft[name],
    error: errorAt(name),
    onChange: (typed: string) => onChange({ ...draft, [name]: typed }),
  });

  function chooseModel(next: PriceDraft['model']): void {
    // A price meant for a million ticks must not slip in as the price of one.
    const lacksPer = charge.tier && (model === 'none' || model === 'package') && !draft.per;
    onChange({ ...draft, model: next, per: lacksPer ? USUAL_TICKS_PER_PRICE : draft.per });
  }

  return (
    <PanelRow>
      <Stack gap={6} pb={4} role="group" aria-label={charge.label}>
        <Title order={3}>
          {charge.label}{' '}
          <Text span size="xs" c="dimmed" ml={4}>
            {charge.about}
          </Text>
        </Title>
        <div className={classes.fields}>
          <NativeSelect
            label="Model"
            data={models}
            value={model}
            error={props.errorAt(charge.path)}
            onChange={({ currentTarget }) =>
              chooseModel(currentTarget.value as PriceDraft['model'])
            }
          />
          {model === 'unit' && (
            <DecimalInput label={`Price (${currency})`} {...field('unitPrice')} />
          )}
          {model === 'package' && (
            <>
              <DecimalInput label={`Price (${currency})`} {...field('packagePrice')} />
              <DecimalInput label={`Size (${charge.unit}s)`} {...field('size')} />
            </>
          )}
          {price && model !== 'package' && (
            <DecimalInput label={`Per (${charge.unit}s)`} placeholder="1" {...field('per')} />
          )}
          {price && (
            <DecimalInput label={`Free ${charge.unit}s`} placeholder="0" {...field('freeUnits')} />
          )}
        </div>
        {price && 'bands' in price && (
          <BandsEditor
            bands={draft.bands}
            unit={charge.unit}
            currency={currency}
            errorAt={errorAt}
            onChange={(bands) => onChange({ ...draft, bands })}
          />
        )}
        {price && (model !== 'unit' || price.freeUnits !== undefined) && (
          <Working price={price} currency={currency} quantity={props.sampleQuantity} />
        )}
        {!price && (
          <Text size="xs" c="dimmed">
            A tenant on this plan cannot place a task on this tier.
          </Text>
        )}
      </Stack>
    </PanelRow>
  );
}
