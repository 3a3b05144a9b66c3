import { z } from 'zod';
import { authenticate } from './access/authenticate.ts';
import { accessRoutes } from './access/routes.ts';
import { alertRoutes } from './alerts/routes.ts';
import { attestationRoutes } from './attestation/routes.ts';
import { billingRoutes } from './billing/routes.ts';
import { controlRoutes } from './control/routes.ts';
import { evidenceRoutes } from './evidence/routes.ts';
import { fleetRoutes } from './fleet/routes.ts';
import { messageRoutes } from './messages/routes.ts';
import { meteringRoutes } from './metering/routes.ts';
import { operationRoutes } from './operations/routes.ts';
import { liveRoute } from './platform/http/live-route.ts';
import { describeApi } from './platform/http/openapi.ts';
import { type Route, route } from './platform/http/route.ts';
import { pricingRoutes } from './pricing/routes.ts';
import { programRoutes } from './programs/routes.ts';
import { releaseRoutes } from './releases/routes.ts';
import { rolloutRoutes } from './rollouts/routes.ts';
import { secretRoutes } from './secrets/routes.ts';
import { webhookRoutes } from './webhooks/routes.ts';

let document: ReturnType<typeof describeApi> | undefined;

export function openApiDocument(): ReturnType<typeof describeApi> {
  document ??= describeApi(routes);
  return document;
}

const getOpenApi = route({
  name: 'getOpenApi',
  tag: 'System',
  summary: 'Read this description of the API',
  method: 'get',
  path: '/openapi.json',
  permission: 'public',
  answersInOutage: true,
  answer: z.unknown(),
  handle: () => Promise.resolve(openApiDocument()),
});

export const routes: Route[] = [
  ...fleetRoutes,
  ...meteringRoutes,
  ...pricingRoutes,
  ...billingRoutes,
  ...evidenceRoutes,
  ...controlRoutes,
  ...programRoutes,
  ...secretRoutes,
  ...messageRoutes,
  ...releaseRoutes,
  ...rolloutRoutes,
  ...attestationRoutes,
  ...alertRoutes,
  ...webhookRoutes,
  ...accessRoutes,
  ...operationRoutes,
  liveRoute(authenticate),
  getOpenApi,
];
