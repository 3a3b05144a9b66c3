import { useTiers } from '../../api/directory.ts';
import { type Price, pathOfTier } from './draft.ts';

/** Something that a plan puts a price on: a tier's ticks, or one kind of reservation. */
export interface Charge {
  /** As a bill's lines name it. */
  id: string;
  /** Of its price, within a plan's terms. */
  path: string;
  label: string;
  unit: string;
  about: string;
  tier?: string;
  /** What the preview starts with. */
  sample: string;
}

export const modelLabels: Record<Price['model'], string> = {
  unit: 'Per unit',
  graduated: 'Graduated',
  volume: 'Volume',
  package: 'Package',
};

export const modelHints: Record<Price['model'], string> = {
  unit: 'Every unit costs the same.',
  graduated: 'Each band prices the units within it, and adds its fee once entered.',
  volume: 'The band reached prices every unit, and only its fee is added.',
  package: 'A package that is begun is paid in full.',
};

const bytes = { unit: 'KiB-month', sample: '400' };

const reserved = [
  { ...bytes, id: 'stack', label: 'Stack', about: 'Reserved for each placed task' },
  { ...bytes, id: 'memory', label: 'Memory', about: 'Sandbox, retained state and files' },
  { ...bytes, id: 'code', label: 'Code', about: 'The program, without custom sections' },
  { ...bytes, id: 'secrets', label: 'Secrets', about: 'Stored on the device', sample: '20' },
  {
    id: 'placement',
    label: 'Placement',
    unit: 'device-month',
    about: 'A task on a device',
    sample: '100',
  },
];

export const reservations: Charge[] = reserved.map((meter) => ({ ...meter, path: meter.id }));

export function tierCharge(tier: string, label: string): Charge {
  const path = pathOfTier(tier);
  return {
    id: `ticks:${tier}`,
    path,
    label,
    unit: 'tick',
    about: 'CPU time',
    tier,
    sample: '500000000',
  };
}

export function useTierCharges(): Charge[] {
  return useTiers().all.map(({ id, name }) => tierCharge(id, name));
}
