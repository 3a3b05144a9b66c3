import type { Route } from '../platform/http/route.ts';
import { auditRoutes } from './audit-routes.ts';
import { invitationRoutes } from './invitation-routes.ts';
import { sessionRoutes } from './session-routes.ts';
import { signOnRoutes } from './sso/routes.ts';
import { tokenRoutes } from './token-routes.ts';
import { userRoutes } from './user-routes.ts';

export const accessRoutes: Route[] = [
  ...sessionRoutes,
  ...signOnRoutes,
  ...invitationRoutes,
  ...userRoutes,
  ...tokenRoutes,
  ...auditRoutes,
];
