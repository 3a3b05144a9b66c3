import {
  billingDetails,
  billingProfile,
  billingTerms,
  budgetChange,
  company,
  companyChange,
} from '@sublet/schemas/http/billing-settings';
import { planPreview, planPreviewRequest } from '@sublet/schemas/http/plans';
import { monthOf } from '@sublet/schemas/months';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { requireTierPriced } from '../../pricing/priced-tiers.ts';
import { readCompany, saveCompany } from './company.ts';
import { previewPlan } from './plan-preview.ts';
import {
  budgetColumns,
  changeProfile,
  detailColumns,
  readProfile,
  termsColumns,
} from './profile.ts';

const tag = 'Billing settings';

export const settingsRoutes: Route[] = [
  route({
    name: 'previewPlan',
    tag: 'Plans',
    summary: "Work out a month's lines under terms that need not be saved",
    method: 'post',
    path: '/plans/preview',
    permission: 'prices.read',
    body: planPreviewRequest,
    answer: planPreview,
    handle: ({ db, body, now }) => previewPlan(db, body, now),
  }),

  route({
    name: 'getCompany',
    tag,
    summary: "Read the seller's details and invoicing settings",
    method: 'get',
    path: '/company',
    permission: 'invoices.manage',
    answer: company,
    handle: ({ db }) => readCompany(db),
  }),

  changeRoute({
    name: 'putCompany',
    tag,
    summary: "Replace the seller's details and invoicing settings",
    method: 'put',
    path: '/company',
    permission: 'invoices.manage',
    body: companyChange,
    answer: company,
    action: 'company.update',
    announces: ['billing'],
    async handle({ db, body }) {
      await saveCompany(db, body);
      return { subject: { type: 'company' }, details: body, answer: await readCompany(db) };
    },
  }),

  route({
    name: 'getBillingProfile',
    tag,
    summary: "Read a tenant's billing details, terms and budget",
    method: 'get',
    path: '/tenants/{id}/billing',
    permission: 'billing.own',
    params: idParams,
    answer: billingProfile,
    handle: ({ db, actor, params }) => readProfile(db, actor.tenantId, params.id),
  }),

  changeRoute({
    name: 'putBillingDetails',
    tag,
    summary: "Replace the details that a tenant's invoices are addressed to",
    method: 'put',
    path: '/tenants/{id}/billing/details',
    permission: 'billing.own',
    params: idParams,
    body: billingDetails,
    answer: billingProfile,
    action: 'tenant.set_billing_details',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body }) {
      const answer = await changeProfile(db, actor.tenantId, id, () => detailColumns(body));
      return { subject: { type: 'tenant', id }, details: body, answer };
    },
  }),

  changeRoute({
    name: 'putBudget',
    tag,
    summary: "Set or clear a tenant's monthly budget",
    method: 'put',
    path: '/tenants/{id}/billing/budget',
    permission: 'billing.own',
    params: idParams,
    body: budgetChange,
    answer: billingProfile,
    action: 'tenant.set_budget',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body, now }) {
      const answer = await changeProfile(db, actor.tenantId, id, (currency) => ({
        ...budgetColumns(body.monthlyBudget, currency),
        budget_action: body.action,
      }));
      if (body.action === 'spot') {
        await requireTierPriced(db, { tenant: id, tier: 'spot', from: monthOf(now) }, 'action');
      }
      return { subject: { type: 'tenant', id }, details: body, answer };
    },
  }),

  changeRoute({
    name: 'putBillingTerms',
    tag,
    summary: "Replace a tenant's tax and payment terms",
    method: 'put',
    path: '/tenants/{id}/billing/terms',
    permission: 'invoices.manage',
    params: idParams,
    body: billingTerms,
    answer: billingProfile,
    action: 'tenant.set_billing_terms',
    announces: ['billing'],
    async handle({ db, actor, params: { id }, body }) {
      const answer = await changeProfile(db, actor.tenantId, id, () => termsColumns(body));
      return { subject: { type: 'tenant', id }, details: body, answer };
    },
  }),
];
