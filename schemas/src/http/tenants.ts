import { z } from 'zod';
import { id } from '../ids.ts';
import { instant, pageQuery } from './common.ts';
import { archivedFlag, displayName, searchText } from './listing.ts';

const CURRENCIES = new Set(Intl.supportedValuesOf('currency'));

export const currency = z
  .string()
  .toUpperCase()
  .refine((code) => CURRENCIES.has(code), 'must be an ISO 4217 currency code, such as EUR');

export const tenant = z
  .object({
    id: z.string(),
    name: z.string(),
    currency: z.string(),
    colourIndex: z.int().meta({ description: 'From 1, and never changes: picks a chart colour.' }),
    taskCount: z.int().meta({ description: 'Without archived tasks.' }),
    deviceCount: z.int().meta({ description: 'Devices that one of its tasks is placed on.' }),
    createdAt: instant,
    archivedAt: instant.nullable(),
  })
  .meta({ id: 'Tenant' });
export type Tenant = z.infer<typeof tenant>;

export const tenantQuery = pageQuery.extend({
  search: searchText.optional().meta({ description: 'Part of an id or a name.' }),
  archived: archivedFlag,
});
export type TenantQuery = z.infer<typeof tenantQuery>;

export const newTenant = z.object({ id, name: displayName, currency });
export type NewTenant = z.infer<typeof newTenant>;

export const tenantChange = z.strictObject({ name: displayName });
