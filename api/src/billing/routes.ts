import type { Route } from '../platform/http/route.ts';
import { billRoutes } from './bills/routes.ts';
import { monthEndRoutes } from './month-end/routes.ts';
import { disputeRoutes } from './disputes/routes.ts';
import { invoiceRoutes } from './invoices/routes.ts';
import { mailRoutes } from './mail/routes.ts';
import { pdfRoutes } from './pdf/routes.ts';
import { exportRoutes } from './exports/routes.ts';
import { settingsRoutes } from './settings/routes.ts';

export const billingRoutes: Route[] = [
  ...settingsRoutes,
  ...invoiceRoutes,
  ...disputeRoutes,
  ...billRoutes,
  ...monthEndRoutes,
  ...exportRoutes,
  ...pdfRoutes,
  ...mailRoutes,
];
