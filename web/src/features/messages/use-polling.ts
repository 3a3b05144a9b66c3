import { useEffect } from 'react';
import type { ReadPath } from '../../api/queries.ts';
import { refresh } from '../../api/query-client.ts';

/** Keeps a route current while the tab is in view. A slow one is asked less often. */
export function usePolling(path: ReadPath, everyMs: number, isOn = true): void {
  useEffect(() => {
    if (!isOn) return undefined;
    const timer = setInterval(() => {
      if (!document.hidden) refresh((other) => other === path);
    }, everyMs);
    return () => clearInterval(timer);
  }, [path, everyMs, isOn]);
}
