import type { Route } from '../platform/http/route.ts';
import { deviceStateRoutes } from './devices/routes.ts';
import { holdRoutes } from './holds/routes.ts';
import { usageRoutes } from './usage/routes.ts';

export const meteringRoutes: Route[] = [...deviceStateRoutes, ...usageRoutes, ...holdRoutes];
