import type { Route } from '../platform/http/route.ts';
import { mailRoutes } from './mail/routes.ts';

export const billingRoutes: Route[] = [...mailRoutes];
