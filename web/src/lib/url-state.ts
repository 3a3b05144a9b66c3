import { useNavigate, useSearch } from '@tanstack/react-router';

export type UrlState = Record<string, string | undefined>;

// The router's own parser would turn an id such as 001122 or 1e5 into a number.
export function parseSearch(search: string): UrlState {
  return Object.fromEntries([...new URLSearchParams(search)].filter(([, value]) => value));
}

export function stringifySearch(state: UrlState): string {
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(state)) {
    if (value) search.set(name, value);
  }
  return search.size > 0 ? `?${search.toString()}` : '';
}

/** The view's state, kept in the query string. An empty or undefined value removes its key. */
export function useUrlState(): [UrlState, (changes: UrlState) => void] {
  const state: UrlState = useSearch({ strict: false });
  const navigate = useNavigate();

  function update(changes: UrlState): void {
    void navigate({
      to: '.',
      search: (current: UrlState) => ({ ...current, ...changes }),
      replace: true,
      resetScroll: false,
    });
  }
  return [state, update];
}

/** Anyone can edit a URL, so a value counts only if it is one of the known keys. */
export function keyOf<Key extends string>(
  known: Partial<Record<Key, unknown>>,
  value: string | undefined,
): Key | undefined {
  return value !== undefined && Object.hasOwn(known, value) ? (value as Key) : undefined;
}

/** A ticked box in the URL, as the API takes it. */
export function flagOf(value: string | undefined): 'true' | undefined {
  return value === 'true' ? value : undefined;
}
