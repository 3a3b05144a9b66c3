import type { Route } from '../platform/http/route.ts';
import { banRoutes } from './bans/routes.ts';
import { getDesiredState } from './desired/routes.ts';

export const controlRoutes: Route[] = [getDesiredState, ...banRoutes];
