import { hashKey } from '@tanstack/react-query';
import { useState } from 'react';

export type Selection = ReturnType<typeof useSelection>;

/** Survives paging, but not a new filter: an action never touches rows that the filter hides. */
export function useSelection(filter: object) {
  const nothing = { filterKey: hashKey([filter]), keys: new Set<string>(), isEverything: false };
  const [state, setState] = useState(nothing);
  if (state.filterKey !== nothing.filterKey) setState(nothing);

  const has = (key: string) => state.isEverything || state.keys.has(key);

  /** Unticking a row while everything is selected leaves the rest of the page in view. */
  function set(changed: string[], selected: boolean, inView: string[]): void {
    const keys = new Set(state.isEverything ? inView : state.keys);
    for (const key of changed) {
      if (selected) keys.add(key);
      else keys.delete(key);
    }
    setState({ ...nothing, keys });
  }

  return {
    keys: state.keys as ReadonlySet<string>,
    /** Every row that matches the filter, on every page. */
    isEverything: state.isEverything,
    has,
    set,
    selectEverything: () => setState({ ...nothing, isEverything: true }),
    clear: () => setState(nothing),
  };
}
