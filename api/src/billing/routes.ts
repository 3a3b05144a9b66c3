import type { Route } from '../platform/http/route.ts';
import { mailRoutes } from './mail/routes.ts';
import { pdfRoutes } from './pdf/routes.ts';
import { exportRoutes } from './exports/routes.ts';

export const billingRoutes: Route[] = [...exportRoutes, ...pdfRoutes, ...mailRoutes];
