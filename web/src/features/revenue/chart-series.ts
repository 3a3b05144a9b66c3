import type { Schemas } from '../../api/client.ts';
import { neutralColours } from '../../lib/colours.ts';
import { plural, sum, type Whole } from '../../lib/format.ts';
import { formatMoney, scaled } from '../../lib/money.ts';
import { CHARTED_GROUPS, countUnit, type Series, type Unit } from '../../ui/chart/model.ts';

export type CurrencyRevenue = Schemas['Revenue']['currencies'][number];
export type Earner = CurrencyRevenue['series'][number];

/** Charts add whole numbers, so they are given a currency's smallest unit. */
function minorUnits(amount: string): string {
  return String(BigInt(amount.replace('.', '')));
}

export function moneyUnit({ currency, total }: CurrencyRevenue): Unit {
  const digits = total.split('.')[1]?.length ?? 0;

  function format(value: Whole): string {
    const units = sum([value]);
    const figures = String(units < 0n ? -units : units).padStart(digits + 1, '0');
    const amount = digits > 0 ? `${figures.slice(0, -digits)}.${figures.slice(-digits)}` : figures;
    return formatMoney(units < 0n ? `-${amount}` : amount, currency);
  }
  return { format, steps: countUnit.steps };
}

export function largestFirst(earners: Earner[]): Earner[] {
  return earners.toSorted((a, b) => Number(scaled(b.total) - scaled(a.total)));
}

/** The largest groups in their colours, then the rest as one. */
export function chartSeries(revenue: CurrencyRevenue, colourOf: (key: string) => string): Series[] {
  const ranked = largestFirst(revenue.series).map(({ key, label, points }) => ({
    key,
    label,
    colour: colourOf(key),
    points: points.map(minorUnits),
  }));
  const series = ranked.slice(0, CHARTED_GROUPS).toSorted((a, b) => a.key.localeCompare(b.key));

  const rest = ranked.slice(CHARTED_GROUPS);
  if (rest.length > 0) {
    series.push({
      key: ':others',
      label: plural(rest.length, 'other'),
      colour: neutralColours.others,
      points: revenue.points.map((_, month) =>
        String(sum(rest.map(({ points }) => points[month] ?? 0))),
      ),
    });
  }

  // Credits go at the bottom, below the axis, so that a bar's top is the month's net revenue.
  const takesAway = ({ points }: Series) => Number(points.some((point) => point.startsWith('-')));
  return series.toSorted((a, b) => takesAway(b) - takesAway(a));
}
