// Estimates, which are shown to three figures.

const rough = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

const HOURS_A_DAY = 24;
const HOURS_A_YEAR = 8766;

export function formatFraction(fraction: number): string {
  return fraction > 0 && fraction < 0.001 ? '<0.1%' : `${(fraction * 100).toFixed(1)}%`;
}

export function formatCurrent(ma: number): string {
  return ma < 1 ? `${rough.format(ma * 1000)} µA` : `${rough.format(ma)} mA`;
}

export function formatEnergy(mwh: number): string {
  if (mwh >= 1e6) return `${rough.format(mwh / 1e6)} kWh`;
  return mwh >= 1000 ? `${rough.format(mwh / 1000)} Wh` : `${rough.format(mwh)} mWh`;
}

export function formatLife(hours: number): string {
  if (hours >= 2 * HOURS_A_YEAR) return `${rough.format(hours / HOURS_A_YEAR)} years`;
  if (hours >= 2 * HOURS_A_DAY) return `${rough.format(hours / HOURS_A_DAY)} days`;
  return `${rough.format(hours)} h`;
}
