import { Button } from '@mantine/core';
import { useLocation } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';

type Methods = Schemas['SignInMethods'];

/** `undefined` while loading. If the server does not say, the password form is still worth a try. */
export function useSignInMethods(): Methods | undefined {
  const search = useLocation({ select: ({ searchStr }) => searchStr });
  const failure = new URLSearchParams(search).get('failure') ?? undefined;
  const { data, error } = useApi('/session/methods', { query: { failure } });
  return data ?? (error ? { passwords: 'everyone', singleSignOn: null, failure: null } : undefined);
}

interface SignOnButtonProps {
  provider: NonNullable<Methods['singleSignOn']>;
  returnTo: string;
}

export function SignOnButton({ provider, returnTo }: SignOnButtonProps) {
  const href = `${provider.startUrl}?${new URLSearchParams({ returnTo }).toString()}`;
  return (
    <Button component="a" href={href} variant="filled">
      Continue with {provider.name}
    </Button>
  );
}
