import { keyOf, useUrlState } from '../../lib/url-state.ts';
import { useRange } from '../../lib/use-range.ts';

export const kindLabels = { message: 'Messages', log: 'Logs' };

/** The filters in the URL. A paused view shows what came before one message's number. */
export function useMessageFilter() {
  const [url, update] = useUrlState();
  const { from, to, timeZone } = useRange('30d').query;
  const before = /^\d{1,15}$/.test(url.before ?? '') ? Number(url.before) : undefined;
  const chosen = { kind: keyOf(kindLabels, url.kind), topic: url.topic, device: url.sender };

  return {
    query: { ...chosen, from, to, before },
    timeZone,
    isPaused: before !== undefined,
    isFiltered: Object.values(chosen).some(Boolean),
    pauseAt: (number: number) => update({ before: String(number + 1) }),
    resume: () => update({ before: undefined }),
    clear: () => update({ kind: undefined, topic: undefined, sender: undefined }),
  };
}

export type MessageFilter = ReturnType<typeof useMessageFilter>;
