import type { LiveTopic } from '@sublet/schemas/http/common';
import { type Permission, roleMay } from '@sublet/schemas/permissions';
import { pause } from '../repeat.ts';
import type { Authenticate } from './actor.ts';
import { noteRequest } from './request-log.ts';
import { Places } from './places.ts';
import { type Route, route } from './route.ts';

const FLUSH_EVERY_MS = 250;
const HEARTBEAT_EVERY_MS = 5000;

// Each stream costs a query at every heartbeat.
const streams = new Places(100, "of this user's streams");

const permissionToHear: Record<LiveTopic, Permission> = {
  usage: 'usage.read',
  devices: 'fleet.read',
  holds: 'holds.read',
  fleet: 'tasks.read',
  access: 'account.own',
  audit: 'audit.read',
  billing: 'bills.read',
  control: 'tasks.read',
  desired: 'fleet.read',
  alerts: 'fleet.read',
  webhooks: 'webhooks.manage',
  programs: 'tasks.read',
  rollouts: 'fleet.read',
  releases: 'fleet.read',
  signed: 'fleet.read',
  receipts: 'bills.read',
};

export function liveRoute(authenticate: Authenticate): Route {
  return route({
    name: 'watchChanges',
    tag: 'System',
    summary: 'Hear what changes, as server-sent events',
    description:
      'A `change` event holds a JSON array of topics: ' +
      `${Object.keys(permissionToHear).join(', ')}. Read the data again to see what changed. ` +
      `A \`heartbeat\` event comes every ${HEARTBEAT_EVERY_MS / 1000} seconds.`,
    method: 'get',
    path: '/live',
    permission: 'account.own',
    streams: 'text/event-stream',
    async handle({ actor, services, request, response }) {
      const freePlace = streams.take(actor.userId);
      noteRequest(response, { isEndless: true });
      const closed = new AbortController();
      response.on('close', () => closed.abort());
      response.set({
        'Content-Type': 'text/event-stream',
        'Cache-Control': 'no-store, no-transform',
        'X-Accel-Buffering': 'no',
      });

      const changed = new Set<LiveTopic>();
      const unsubscribe = services.live.subscribe((topic) => {
        if (roleMay(actor.role, permissionToHear[topic])) changed.add(topic);
      });

      try {
        let nextHeartbeatMs = 0;
        while (!closed.signal.aborted && !request.socket.destroyed) {
          if (services.health.closing.signal.aborted) break;
          if (Date.now() >= nextHeartbeatMs) {
            // The stream must not outlive the session or the role that opened it.
            const current = await authenticate(request, services);
            if (current?.role !== actor.role) break;
            if (!response.writableNeedDrain) response.write('event: heartbeat\ndata: {}\n\n');
            nextHeartbeatMs = Date.now() + HEARTBEAT_EVERY_MS;
          }
          if (changed.size > 0 && !response.writableNeedDrain) {
            response.write(`event: change\ndata: ${JSON.stringify([...changed])}\n\n`);
            changed.clear();
          }
          await pause(FLUSH_EVERY_MS, closed.signal);
        }
      } finally {
        unsubscribe();
        freePlace();
      }
      response.end();
    },
  });
}
