import { type QueryClient, queryOptions } from '@tanstack/react-query';
import { createContext, use } from 'react';
import { api, hasStatus, type Schemas, unwrap } from './client.ts';

export type Session = Schemas['Session'];
export type Permission = Schemas['Permission'];

/** `null` when nobody is signed in. */
export const sessionQuery = queryOptions({
  queryKey: ['/session'],
  async queryFn(): Promise<Session | null> {
    try {
      return await unwrap(api.GET('/session'));
    } catch (error) {
      if (hasStatus(error, 401)) return null;
      throw error;
    }
  },
});

/** Forgets everything that the previous user could see. */
export function switchSession(client: QueryClient, session: Session | null): void {
  client.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== '/session' });
  client.setQueryData(sessionQuery.queryKey, session);
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession() {
  const session = use(SessionContext);
  if (!session) throw new Error('useSession is for pages inside the signed-in shell');
  return { ...session, may: (permission: Permission) => session.permissions.includes(permission) };
}
