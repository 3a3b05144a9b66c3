import { Text } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { Outlet } from '@tanstack/react-router';
import { useOutage } from '../api/outage.ts';
import { SessionContext, sessionQuery } from '../api/session.ts';
import { Doorway } from '../features/access/doorway.tsx';
import { SignInPage } from '../features/access/sign-in-page.tsx';
import { Failed } from '../ui/states.tsx';
import { Shell } from './shell.tsx';

/** Signing in happens in place, so a link to any page survives it. */
export function SignedIn() {
  const { data: session, error, refetch } = useQuery(sessionQuery);
  const outage = useOutage();
  if (session === undefined && outage) {
    return (
      <Doorway title="Back shortly">
        <Text size="sm">If you were signed in, you still are.</Text>
      </Doorway>
    );
  }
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
