import { useQuery } from '@tanstack/react-query';
import { useEffect, useRef } from 'react';
import type { Schemas } from './client.ts';
import { apiQuery } from './queries.ts';
import { refresh } from './query-client.ts';

const POLL_MS = 5000;

export type Outage = Exclude<Schemas['DatabaseState'], 'ok'>;

/** What is wrong with the database, if anything. When that ends, the page reads everything again. */
export function useOutage(): Outage | undefined {
  const { data, isError } = useQuery({ ...apiQuery('/status', {}), refetchInterval: POLL_MS });
  const outage = isError || data?.database === 'ok' ? undefined : data?.database;

  const wasOut = useRef(false);
  useEffect(() => {
    if (wasOut.current && !outage) refresh(() => true);
    wasOut.current = outage !== undefined;
  }, [outage]);
  return outage;
}
