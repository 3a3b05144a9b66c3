import type { Route } from '../platform/http/route.ts';
import { certificateRoutes } from './certificates/routes.ts';
import { deviceRoutes } from './devices/routes.ts';
import { capacityRoutes } from './fleets/capacity.ts';
import { fleetListRoutes } from './fleets/routes.ts';
import { importRoutes } from './import/routes.ts';
import { placementRoutes } from './placements/routes.ts';
import { standingRoutes } from './standing/routes.ts';
import { suspensionRoutes } from './suspensions/routes.ts';
import { taskRoutes } from './tasks/routes.ts';
import { tenantRoutes } from './tenants/routes.ts';

export const fleetRoutes: Route[] = [
  ...fleetListRoutes,
  ...capacityRoutes,
  ...deviceRoutes,
  ...importRoutes,
  ...certificateRoutes,
  ...suspensionRoutes,
  ...tenantRoutes,
  ...taskRoutes,
  ...placementRoutes,
  ...standingRoutes,
];
