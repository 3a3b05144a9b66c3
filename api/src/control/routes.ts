import type { Route } from '../platform/http/route.ts';
import { banRoutes } from './bans/routes.ts';
import { connectionRoutes } from './connection/routes.ts';
import { getDesiredState } from './desired/routes.ts';
import { energyRoutes } from './energy/routes.ts';
import { fleetSettingsRoutes } from './settings/routes.ts';
import { tierRoutes } from './tiers/routes.ts';
import { requestRoutes } from './requests/routes.ts';

export const controlRoutes: Route[] = [
  getDesiredState,
  ...banRoutes,
  ...connectionRoutes,
  ...requestRoutes,
  ...tierRoutes,
  ...fleetSettingsRoutes,
  ...energyRoutes,
];
