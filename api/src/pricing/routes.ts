import { pricePreview, pricePreviewRequest } from '@sublet/schemas/http/plans';
import { type Route, route } from '../platform/http/route.ts';
import { planRoutes } from './plans/routes.ts';
import { previewPrice } from './preview.ts';
import { tenantPlanRoutes } from './tenant-plans/routes.ts';

const previewRoute = route({
  name: 'previewPrice',
  tag: 'Plans',
  summary: 'Work out what a quantity costs at a price',
  method: 'post',
  path: '/prices/preview',
  permission: 'prices.read',
  body: pricePreviewRequest,
  answer: pricePreview,
  handle: ({ body }) => Promise.resolve(previewPrice(body)),
});

export const pricingRoutes: Route[] = [previewRoute, ...planRoutes, ...tenantPlanRoutes];
