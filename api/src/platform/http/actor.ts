import type { Role } from '@sublet/schemas/permissions';
import type { Request } from 'express';
import type { Services } from '../services.ts';

/** Who is making a request. */
export interface Actor {
  userId: string;
  /** How the audit log names the user, and the token if one was used. */
  label: string;
  role: Role;
  /** Set exactly when the role is `tenant`. Every query must then keep to this tenant. */
  tenantId: string | null;
  credential: { kind: 'session' | 'token'; id: string };
}

/** Gives `undefined` when the request has no valid credentials. */
export type Authenticate = (request: Request, services: Services) => Promise<Actor | undefined>;
