import type { Authenticate } from '../platform/http/actor.ts';

export const authenticate: Authenticate = () => Promise.resolve(undefined);
