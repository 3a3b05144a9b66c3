import type { Query, QueryClient } from '@tanstack/react-query';

const MIN_GAP_MS = 750;
// A slow query rests for twice as long as it ran, so no open page can keep the database busy.
const GAP_PER_RUNNING_MS = 3;

/**
 * Refetches queries whose data has changed. A query has one request in flight at most, none is
 * cancelled, and a change that arrives during a request gets another after it.
 */
export function createRefresher(client: QueryClient) {
  const outdated = new WeakSet<Query>();
  const draining = new WeakSet<Query>();

  async function drain(query: Query): Promise<void> {
    draining.add(query);
    while (outdated.has(query) && query.isActive()) {
      // A request already under way may have read before the change, so it does not count.
      if (query.state.fetchStatus === 'idle') outdated.delete(query);
      const startedMs = Date.now();
      await client.refetchQueries(
        { predicate: (other) => other === query },
        { cancelRefetch: false },
      );
      const runningMs = Date.now() - startedMs;
      const gapMs = Math.max(MIN_GAP_MS, runningMs * GAP_PER_RUNNING_MS);
      await new Promise((resolve) => setTimeout(resolve, gapMs - runningMs));
    }
    if (outdated.delete(query)) query.invalidate();
    draining.delete(query);
  }

  return function refresh(isAffected: (path: string) => boolean): void {
    for (const query of client.getQueryCache().getAll()) {
      if (!isAffected(String(query.queryKey[0]))) continue;
      outdated.add(query);
      if (!draining.has(query)) void drain(query);
    }
  };
}
