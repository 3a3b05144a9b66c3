import { useQuery } from '@tanstack/react-query';
import { Outlet } from '@tanstack/react-router';
import { SessionContext, sessionQuery } from '../api/session.ts';
import { SignInPage } from '../features/access/sign-in-page.tsx';
import { Failed } from '../ui/states.tsx';
import { Shell } from './shell.tsx';

/** Signing in happens in place, so a link to any page survives it. */
export function SignedIn() {
  const { data: session, error, refetch } = useQuery(sessionQuery);
  if (session === undefined) return error && <Failed error={error} retry={refetch} />;
  if (session === null) return <SignInPage />;

  return (
    <SessionContext value={session}>
      <Shell key={`${session.user.id} ${session.role}`}>
        <Outlet />
      </Shell>
    </SessionContext>
  );
}
