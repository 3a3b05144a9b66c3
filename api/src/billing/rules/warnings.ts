import type { Party } from '@sublet/schemas/http/invoice-document';
import type { DraftWarning } from '@sublet/schemas/http/month-end';
import type { Tax } from './statement.ts';

const inEnglish = new Intl.ListFormat('en-GB');

const ABOUT_DEVICES = {
  held_usage: {
    stops: 'nothing',
    says: 'Usage is held for review on DEVICES. What is accepted later is billed as late usage.',
  },
  silent_devices: {
    stops: 'nothing',
    says: 'Nothing has come from DEVICES since before the end of the month, so usage may follow late.',
  },
  unconfirmed_placements: {
    stops: 'nothing',
    says: 'A placement on DEVICES is charged, but was never confirmed and has no usage.',
  },
  overfull_hours: {
    stops: 'automatic',
    says: 'An hour has more ticks than it can hold on DEVICES. Check the clock and accepted holds.',
  },
} as const;

export type DeviceWarningKind = keyof typeof ABOUT_DEVICES;

export function deviceWarning(
  kind: DeviceWarningKind,
  count: number,
  devices: string[],
): DraftWarning {
  const { stops, says } = ABOUT_DEVICES[kind];
  const message = says.replace('DEVICES', count === 1 ? '1 device' : `${count} devices`);
  return { kind, stops, message, devices };
}

export function detailsWarning(seller: Party, buyer: Party, tax: Tax): DraftWarning | undefined {
  const involvesVat = tax.rate !== '0' || tax.note !== null;
  const needed = {
    "the company's name": seller.name,
    "the company's address": seller.address,
    ...(involvesVat && { "the company's VAT id": seller.vatId }),
    "the tenant's address": buyer.address,
  };
  const missing = Object.entries(needed).flatMap(([name, value]) => (value ? [] : name));
  if (missing.length === 0) return undefined;

  const message = `The invoice would lack ${inEnglish.format(missing)}.`;
  return { kind: 'missing_details', stops: 'automatic', message, devices: [] };
}

export function unpricedWarning(tiers: string[]): DraftWarning | undefined {
  if (tiers.length === 0) return undefined;
  const message = `The plan has no price for ticks in ${inEnglish.format(tiers)}. Add one in a new version.`;
  return { kind: 'unpriced_usage', stops: 'all', message, devices: [] };
}

export function unprintableWarning(characters: string[]): DraftWarning | undefined {
  if (characters.length === 0) return undefined;
  const message = `The PDF has no font for some of the billing details: ${characters.join(' ')}`;
  return { kind: 'unprintable_text', stops: 'nothing', message, devices: [] };
}
