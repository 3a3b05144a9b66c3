import { hashKey, keepPreviousData, queryOptions, useQuery } from '@tanstack/react-query';
import { useState } from 'react';
import { api, unwrap } from './client.ts';
import type { paths } from './generated.ts';

interface Answers<Body> {
  get: { responses: { 200: { content: { 'application/json': Body } } } };
}

type PathAnswering<Body> = {
  [Path in keyof paths]: paths[Path] extends Answers<Body> ? Path : never;
}[keyof paths];

interface Page<Item> {
  items: Item[];
  nextCursor: string | null;
}

export type ReadPath = PathAnswering<unknown>;
export type ListPath = PathAnswering<Page<unknown>>;
export type Answer<Path extends ReadPath> = paths[Path] extends Answers<infer Body> ? Body : never;
export type Item<Path extends ListPath> =
  paths[Path] extends Answers<Page<infer Row>> ? Row : never;
export type Params<Path extends ReadPath> = paths[Path]['get']['parameters'];
export type Query<Path extends ReadPath> = NonNullable<Params<Path>['query']>;

const LARGEST_PAGE = 1000;

function read<Body>(path: ReadPath, params: object): Promise<Body> {
  // openapi-fetch cannot narrow its options for a path that is itself generic.
  return unwrap(api.GET(path, { params } as never));
}

/** A query's key starts with its path, which is how live updates find it. */
export function apiQuery<Path extends ReadPath>(path: Path, params: Params<Path>) {
  return queryOptions({
    queryKey: [path, params] as readonly unknown[],
    queryFn: () => read<Answer<Path>>(path, params),
  });
}

/** Reads a route and keeps it current. The last answer stays up while new parameters load. */
export function useApi<Path extends ReadPath>(
  path: Path,
  params: Params<Path>,
  { enabled = true } = {},
) {
  return useQuery({ ...apiQuery(path, params), enabled, placeholderData: keepPreviousData });
}

async function readAll<Path extends ListPath>(path: Path, params: Params<Path>) {
  const items: Item<Path>[] = [];
  let cursor: string | undefined;
  do {
    const query = { ...params.query, limit: LARGEST_PAGE, cursor };
    const page = await read<Page<Item<Path>>>(path, { ...params, query });
    items.push(...page.items);
    cursor = page.nextCursor ?? undefined;
  } while (cursor);
  return items;
}

/** Every page of a list that is short by nature, such as fleets or tenants. */
export function useWholeList<Path extends ListPath>(
  path: Path,
  params: Params<Path>,
  { enabled = true } = {},
) {
  return useQuery({
    queryKey: [path, params, 'whole'],
    queryFn: () => readAll(path, params),
    enabled,
  });
}

/** One page of a list at a time. New parameters go back to the first page. */
export function usePagedList<Path extends ListPath>(path: Path, params: Params<Path>) {
  const listKey = hashKey([path, params]);
  const [trail, setTrail] = useState({ listKey, cursors: [] as string[] });
  if (trail.listKey !== listKey) setTrail({ listKey, cursors: [] });
  const cursors = trail.listKey === listKey ? trail.cursors : [];

  const pageParams = { ...params, query: { ...params.query, cursor: cursors.at(-1) } };
  const { data, error, refetch, isPlaceholderData } = useQuery({
    queryKey: [path, pageParams],
    queryFn: () => read<Page<Item<Path>>>(path, pageParams),
    placeholderData: keepPreviousData,
  });

  const nextCursor = data?.nextCursor;
  function turnTo(next: string[]): void {
    if (!isPlaceholderData) setTrail({ listKey, cursors: next });
  }

  return {
    data: data?.items,
    answer: data as Answer<Path> | undefined,
    error,
    refetch,
    isPlaceholderData,
    paging: {
      page: cursors.length + 1,
      next: nextCursor ? () => turnTo([...cursors, nextCursor]) : undefined,
      previous: cursors.length > 0 ? () => turnTo(cursors.slice(0, -1)) : undefined,
    },
  };
}
