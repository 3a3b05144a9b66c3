import { MutationCache, QueryCache, QueryClient } from '@tanstack/react-query';
import { hasStatus, isOutage } from './client.ts';
import { createRefresher } from './refresher.ts';

const MAX_RETRIES = 2;

function checkSessionIfRefused(error: Error): void {
  if (hasStatus(error, 401) || hasStatus(error, 403)) refresh((path) => path === '/session');
}

export const queryClient = new QueryClient({
  queryCache: new QueryCache({ onError: checkSessionIfRefused }),
  // The user's own change shows at once, even while the live stream is down.
  mutationCache: new MutationCache({
    onSuccess: () => refresh(() => true),
    onError: checkSessionIfRefused,
  }),
  defaultOptions: {
    // A server on loopback is reachable while the browser calls itself offline.
    queries: {
      networkMode: 'always',
      staleTime: 30_000,
      refetchOnWindowFocus: false,
      retry: (failures, error) => failures < MAX_RETRIES && isOutage(error),
    },
    mutations: { networkMode: 'always' },
  },
});

export const refresh = createRefresher(queryClient);
