import { useEffect, useState, useSyncExternalStore } from 'react';
import { API_PREFIX, isOutage } from './client.ts';
import { queryClient, refresh } from './query-client.ts';

const RECONNECT_MS = 2000;
// Two of the server's heartbeats, and some slack.
const SILENCE_MS = 12_000;
// A device that falls silent makes no event.
const PRESENCE_POLL_MS = 15_000;
// Pricing every tenant is too much work to repeat for each report.
const REPRICING_POLL_MS = 60_000;

/**
 * By the first part of a path. A resource that is not listed refreshes on every topic.
 * No event has the topic `presence` or `repricing`: the two timers above do.
 */
const topicsByResource: Record<string, string[] | undefined> = {
  usage: ['usage', 'fleet'],
  activity: ['usage', 'devices'],
  overview: ['devices', 'holds', 'fleet'],
  devices: ['devices', 'usage', 'holds', 'fleet'],
  holds: ['holds', 'fleet'],
  fleets: ['fleet'],
  tags: ['fleet'],
  tenants: ['fleet'],
  tasks: ['fleet', 'devices'],
  tiers: ['fleet', 'billing'],
  previews: ['fleet', 'billing'],
  placements: ['fleet', 'devices'],
  bans: ['control', 'devices', 'fleet'],
  'automatic-bans': ['control', 'devices'],
  'standing-placements': ['fleet'],
  requests: ['control', 'fleet'],
  programs: ['programs', 'fleet'],
  grants: ['programs', 'fleet'],
  releases: ['releases', 'programs', 'devices'],
  'release-keys': ['releases'],
  'firmware-versions': ['releases', 'devices', 'fleet'],
  rollouts: ['rollouts'],
  crashes: ['devices'],
  // Counting locks devices, so it is done once for each choice.
  'ban-preview': [],
  'connection-preview': [],
  session: ['access'],
  users: ['access'],
  tokens: ['access'],
  audit: ['audit'],
  // A silence that runs out makes no event, so alerts follow the slow timer too.
  alerts: ['alerts', 'repricing'],
  'alert-settings': ['alerts'],
  webhooks: ['webhooks'],
  plans: ['billing', 'fleet'],
  prices: [],
  status: [],
  system: ['presence'],
  retention: ['audit', 'repricing'],
  company: ['billing'],
  revenue: ['billing', 'repricing'],
  drafts: ['billing', 'repricing'],
  receivables: ['billing', 'repricing'],
  invoices: ['billing', 'repricing'],
  disputes: ['billing'],
};

/** By what follows `/tenants/{id}/`. */
const topicsByTenantPart: Record<string, string[] | undefined> = {
  bill: ['billing', 'usage', 'fleet', 'repricing'],
  costs: ['billing', 'usage', 'fleet', 'repricing'],
  'what-if': ['billing', 'fleet', 'repricing'],
  billing: ['billing'],
  plans: ['billing'],
};

/** Routes that differ from the rest of their resource. A week's energy moves slowly. */
const topicsByPath: Record<string, string[] | undefined> = {
  '/fleets/{id}/settings': ['fleet', 'devices'],
  '/fleets/{id}/release': ['rollouts', 'releases'],
  '/devices/{id}/update': ['rollouts', 'devices'],
  // These show each device's presence too.
  '/rollouts/{id}/devices': ['rollouts', 'devices'],
  '/tasks/{id}/programs': ['programs', 'fleet'],
  // These are polled: an event would tell every tenant when any task publishes.
  '/tasks/{id}/messages': [],
  '/tasks/{id}/messages/topics': [],
  '/tasks/{id}/messages/series': [],
  '/tasks/{id}/message-webhook': [],
  '/tasks/{id}/message-quota': ['fleet'],
  // Going through a large invoice's usage is slow, so it waits for a cause.
  '/invoices/{id}/proof': ['receipts', 'billing'],
  '/fleets/{id}/energy': ['fleet', 'repricing'],
  '/tenants/{id}/energy': ['fleet', 'repricing'],
};

function refreshTopics(changed: string[]): void {
  refresh((path) => {
    const [, resource = '', , part] = path.split('/');
    const isTenantPart = resource === 'tenants' && part !== undefined;
    const topics = isTenantPart ? topicsByTenantPart[part] : topicsByResource[resource];
    return (topicsByPath[path] ?? topics)?.some((topic) => changed.includes(topic)) ?? true;
  });
}

export type Liveness = { state: 'connecting' | 'live' } | { state: 'stale'; sinceMs: number };

/** Follows the server's changes until the returned function is called. */
function follow(report: (liveness: Liveness) => void): () => void {
  let stream: EventSource | undefined;
  let timer: number | undefined;
  let lastHeardMs = Date.now();
  let failures = 0;

  function after(delayMs: number, next: () => void): void {
    clearTimeout(timer);
    timer = window.setTimeout(next, delayMs);
  }

  function disconnect(): void {
    clearTimeout(timer);
    stream?.close();
  }

  function lose(): void {
    disconnect();
    // One dropped connection is routine, and not worth a warning.
    failures += 1;
    const isStale = failures > 1 || Date.now() - lastHeardMs >= SILENCE_MS;
    report(isStale ? { state: 'stale', sinceMs: lastHeardMs } : { state: 'connecting' });
    // The server also ends a stream when its session ends.
    refreshTopics(['access']);
    after(RECONNECT_MS, connect);
  }

  function hear(): void {
    lastHeardMs = Date.now();
    after(SILENCE_MS, lose);
  }

  function connect(): void {
    stream = new EventSource(`${API_PREFIX}/live`);
    after(SILENCE_MS, lose);
    stream.addEventListener('error', lose);
    stream.addEventListener('heartbeat', hear);
    stream.addEventListener('open', () => {
      failures = 0;
      report({ state: 'live' });
      refresh(() => true);
    });
    stream.addEventListener('change', ({ data }: MessageEvent<string>) => {
      hear();
      refreshTopics(JSON.parse(data) as string[]);
    });
  }

  // Browsers allow six connections to a host, so hidden tabs give theirs up.
  function followVisibility(): void {
    disconnect();
    if (document.hidden) report({ state: 'connecting' });
    else connect();
  }

  const polling = setInterval(() => {
    if (document.hidden) return;
    refreshTopics(['devices', 'presence']);
    void queryClient.refetchQueries(
      { type: 'active', predicate: ({ state }) => isOutage(state.error) },
      { cancelRefetch: false },
    );
  }, PRESENCE_POLL_MS);
  const repricing = setInterval(() => {
    if (!document.hidden) refreshTopics(['repricing']);
  }, REPRICING_POLL_MS);
  document.addEventListener('visibilitychange', followVisibility);
  followVisibility();

  return () => {
    document.removeEventListener('visibilitychange', followVisibility);
    clearInterval(polling);
    clearInterval(repricing);
    disconnect();
  };
}

/** The age of the oldest data on the page that has failed to refresh. */
function oldestUnrefreshedMs(): number | undefined {
  const failing = queryClient.getQueryCache().findAll({
    type: 'active',
    predicate: ({ state }) => state.data !== undefined && isOutage(state.error),
  });
  return failing.length > 0
    ? Math.min(...failing.map(({ state }) => state.dataUpdatedAt))
    : undefined;
}

function watchQueries(onChange: () => void) {
  // The cache also notifies while other components render, when React must not be interrupted.
  return queryClient.getQueryCache().subscribe(() => queueMicrotask(onChange));
}

/** Keeps every query on the page current, and says whether that is working. */
export function useLiveUpdates(): Liveness {
  const [stream, setStream] = useState<Liveness>({ state: 'connecting' });
  useEffect(() => follow(setStream), []);

  const unrefreshedMs = useSyncExternalStore(watchQueries, oldestUnrefreshedMs);
  if (stream.state === 'stale' || unrefreshedMs === undefined) return stream;
  return { state: 'stale', sinceMs: unrefreshedMs };
}
