import {
  bill,
  breakdown,
  breakdownQuery,
  costs,
  monthQuery,
  revenue,
  revenueQuery,
  whatIf,
  whatIfQuery,
} from '@sublet/schemas/http/bills';
import { z } from 'zod';
import { inSnapshot } from '../../platform/database.ts';
import type { Actor } from '../../platform/http/actor.ts';
import { notFound } from '../../platform/http/problem.ts';
import { route } from '../../platform/http/route.ts';
import { idParams, withinScope } from '../../platform/queries.ts';
import { requirePlanVisible } from '../../pricing/visibility.ts';
import { readBill } from './bill.ts';
import { readBreakdown } from './breakdown.ts';
import { readCosts } from './costs.ts';
import { readRevenue } from './revenue.ts';
import { readWhatIf } from './what-if.ts';

const tag = 'Bills';

function ownTenant({ tenantId }: Actor, { id }: { id: string }): string {
  if (tenantId !== null && tenantId !== id) throw notFound('tenant', id);
  return id;
}

const getBill = route({
  name: 'getBill',
  tag,
  summary: "Read a tenant's bill for a month",
  description: 'It follows the usage until the month is invoiced, and is the invoice after that.',
  method: 'get',
  path: '/tenants/{id}/bill',
  permission: 'bills.read',
  params: idParams,
  query: monthQuery,
  answer: bill,
  handle: ({ db, actor, params, query, now }) =>
    inSnapshot(db, (snapshot) => readBill(snapshot, ownTenant(actor, params), query.month, now)),
});

const getBillBreakdown = route({
  name: 'getBillBreakdown',
  tag,
  summary: 'Open a line of a bill by task, device or day',
  method: 'get',
  path: '/tenants/{id}/bill/breakdown',
  permission: 'bills.read',
  params: idParams,
  query: breakdownQuery.extend(monthQuery.shape),
  answer: breakdown,
  handle: ({ db, actor, params, query, now }) =>
    inSnapshot(db, async (snapshot) => {
      const tenantId = ownTenant(actor, params);
      const { currency, lines, invoice } = await readBill(snapshot, tenantId, query.month, now);
      const billed = { tenantId, currency, lines, invoiceId: invoice?.id };
      return readBreakdown(snapshot, billed, query, now);
    }),
});

const getInvoiceBreakdown = route({
  name: 'getInvoiceBreakdown',
  tag: 'Invoices',
  summary: 'Open a line of an invoice by task, device or day',
  method: 'get',
  path: '/invoices/{id}/breakdown',
  permission: 'invoices.read',
  params: z.object({ id: z.uuid("must be an invoice's id") }),
  query: breakdownQuery,
  answer: breakdown,
  async handle({ db, actor, params: { id }, query, now }) {
    const invoice = await db
      .selectFrom('invoices')
      .select(['tenant_id as tenantId', 'currency', 'document'])
      .where('id', '=', id)
      .where(withinScope('tenant_id', actor.tenantId))
      .executeTakeFirst();
    if (!invoice) throw notFound('invoice', id);
    const { document, ...billed } = invoice;
    return readBreakdown(db, { ...billed, lines: document.lines, invoiceId: id }, query, now);
  },
});

const getCosts = route({
  name: 'getCosts',
  tag,
  summary: "Read a month's costs by task and tier, with a forecast",
  method: 'get',
  path: '/tenants/{id}/costs',
  permission: 'bills.read',
  params: idParams,
  query: monthQuery,
  answer: costs,
  handle: ({ db, actor, params, query, now }) =>
    inSnapshot(db, (snapshot) => readCosts(snapshot, ownTenant(actor, params), query.month, now)),
});

const getWhatIf = route({
  name: 'getWhatIf',
  tag,
  summary: "Price a month's real usage on another tier or plan",
  method: 'get',
  path: '/tenants/{id}/what-if',
  permission: 'bills.read',
  params: idParams,
  query: whatIfQuery,
  answer: whatIf,
  async handle({ db, actor, params, query, now }) {
    const tenantId = ownTenant(actor, params);
    if (query.plan !== undefined) await requirePlanVisible(db, actor.tenantId, query.plan);
    return readWhatIf(db, tenantId, query, now);
  },
});

const getRevenue = route({
  name: 'getRevenue',
  tag,
  summary: 'Read revenue by tenant, tier or fleet, for each currency',
  method: 'get',
  path: '/revenue',
  permission: 'invoices.manage',
  query: revenueQuery,
  answer: revenue,
  handle: ({ db, query, now }) => inSnapshot(db, (snapshot) => readRevenue(snapshot, query, now)),
});

export const billRoutes = [
  getBill,
  getBillBreakdown,
  getInvoiceBreakdown,
  getCosts,
  getWhatIf,
  getRevenue,
];
