import { keptFrom, pageOf, pageQuery } from '@sublet/schemas/http/common';
import { deviceState, overview, timelineEntry } from '@sublet/schemas/http/device-state';
import { deviceId } from '@sublet/schemas/ids';
import { z } from 'zod';
import { route } from '../../platform/http/route.ts';
import { timelineKeptFrom } from '../../platform/kept-from.ts';
import { readOverview } from './overview.ts';
import { readDeviceState } from './state.ts';
import { readTimeline } from './timeline.ts';

const params = z.object({ id: deviceId });

const getOverview = route({
  name: 'getOverview',
  tag: 'Fleets',
  summary: 'Count devices by presence, and what needs attention',
  method: 'get',
  path: '/overview',
  permission: 'fleet.read',
  answer: overview,
  handle: ({ db, services }) => readOverview(db, services.broker.droppedMessages()),
});

const getDeviceState = route({
  name: 'getDeviceState',
  tag: 'Devices',
  summary: 'Read what a device last reported, and what was refused',
  method: 'get',
  path: '/devices/{id}/state',
  permission: 'fleet.read',
  params,
  answer: deviceState,
  handle: ({ db, params, now }) => readDeviceState(db, params.id, now),
});

const getDeviceTimeline = route({
  name: 'getDeviceTimeline',
  tag: 'Devices',
  summary: 'List what happened to a device, newest first',
  description: "For a user's action, `message` says who took it.",
  method: 'get',
  path: '/devices/{id}/timeline',
  permission: 'fleet.read',
  params,
  query: pageQuery,
  answer: pageOf(timelineEntry).extend({ keptFrom }),
  handle: async ({ db, params, query }) => ({
    ...(await readTimeline(db, params.id, query)),
    keptFrom: await timelineKeptFrom(db, params.id),
  }),
});

export const deviceStateRoutes = [getOverview, getDeviceState, getDeviceTimeline];
