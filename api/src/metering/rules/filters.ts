import { deviceTopic } from '@sublet/schemas/mqtt/topics';

/** A session outlives its processes, so it may have filters that this one never gave it. */
export interface Filters {
  wanted: string[];
  unwanted: string[];
}

interface Session {
  number: number;
  /** Its process has gone, and another is taking what is left in it. */
  isRetiring: boolean;
}

/**
 * Session 0 takes every birth and will, which keeps them in order. Alone, it takes reports and data
 * by a plain subscription, because Mosquitto 2.0 forgets shared ones when it restarts.
 */
export function filtersFor(
  { number, isRetiring }: Session,
  { group, isShared }: { group: string; isShared: boolean },
): Filters {
  const statuses = deviceTopic('+', 'status');
  const all = [deviceTopic('+', 'report'), deviceTopic('+', 'data')];
  const share = all.map((filter) => `$share/${group}/${filter}`);

  if (isRetiring) return { wanted: [], unwanted: share };
  if (number > 0) return { wanted: share, unwanted: [] };
  return isShared
    ? { wanted: [statuses, ...share], unwanted: all }
    : { wanted: [statuses, ...all], unwanted: share };
}
