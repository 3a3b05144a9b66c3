import { Stack, Text } from '@mantine/core';
import { formatDecimal } from '../../lib/money.ts';
import { priceInWords } from '../../lib/price-words.ts';
import { type Column, Table } from '../../ui/data-table.tsx';
import { Muted } from '../../ui/figures.tsx';
import { type Price, pricesByPath, type Terms } from './draft.ts';
import { type Charge, modelHints, modelLabels, reservations, useTierCharges } from './meters.ts';
import classes from './plans.module.css';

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
