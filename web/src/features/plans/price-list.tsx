import { Stack, Text } from '@mantine/core';
import { formatDecimal, formatUnitPrice, isZero } from '../../lib/money.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { Muted } from '../../ui/figures.tsx';
import { type Price, pricesByPath, type Terms } from './draft.ts';
import { type Charge, modelHints, modelLabels, reservations, useTierCharges } from './meters.ts';
import classes from './plans.module.css';

/** One line of words for each band, or for the whole of a price that has none. */
function priceInWords(price: Price, unit: string, currency: string): string[] {
  const { per = '1' } = price;
  const each = (unitPrice: string) =>
    `${formatUnitPrice(unitPrice, currency, per)} ${per === '1' ? `per ${unit}` : `${unit}s`}`;

  if (price.model === 'unit') return [each(price.unitPrice)];
  if (price.model === 'package') {
    const packagePrice = formatUnitPrice(price.packagePrice, currency);
    return [`${packagePrice} for each ${formatDecimal(price.size)} ${unit}s begun`];
  }
  return price.bands.map(({ upTo, unitPrice, flatFee = '0' }, position) => {
    const floor = price.bands[position - 1]?.upTo;
    const rest = floor ? `Over ${formatDecimal(floor)}` : 'Any quantity';
    const fee = isZero(flatFee) ? '' : `, plus ${formatUnitPrice(flatFee, currency)}`;
    return `${upTo ? `Up to ${formatDecimal(upTo)}` : rest}: ${each(unitPrice)}${fee}`;
  });
}

export function PriceList({ terms, currency }: { terms: Terms; currency: string }) {
  const prices = pricesByPath(terms);
  const rows = [...useTierCharges(), ...reservations].map((charge) => ({
    ...charge,
    price: prices[charge.path],
  }));

  const columns: Column<Charge & { price: Price | undefined }>[] = [
    { header: 'Meter', cell: ({ label, tier }) => (tier ? `${label} tier` : label) },
    { header: 'Model', secondary: true, cell: ({ price }) => price && modelLabels[price.model] },
    {
      header: 'Price',
      kind: 'figure',
      cell: ({ price, unit }) =>
        price ? (
          <Stack gap={2} py={4} className={classes.words}>
            {price.freeUnits && (
              <Muted>
                First {formatDecimal(price.freeUnits)} {unit}s free, then
              </Muted>
            )}
            {priceInWords(price, unit, currency).map((words) => (
              <div key={words}>{words}</div>
            ))}
            {'bands' in price && (
              <Text size="xs" c="dimmed">
                {modelHints[price.model]}
              </Text>
            )}
          </Stack>
        ) : (
          <Muted>Not offered</Muted>
        ),
    },
  ];
  return <Table label="Prices" rows={rows} columns={columns} rowKey={({ id }) => id} />;
}
