import { fleetSettings, fleetWithSettings } from '@sublet/schemas/http/fleet-settings';
import { changePreview } from '@sublet/schemas/http/tiers';
import { inSnapshot } from '../../platform/database.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { idParams } from '../../platform/queries.ts';
import { assessSettings, changeSettings } from './change.ts';
import { readFleetWithSettings } from './read.ts';

const tag = 'Fleets';

export const fleetSettingsRoutes: Route[] = [
  route({
    name: 'getFleetSettings',
    tag,
    summary: "Read a fleet's scheduling and power profile",
    method: 'get',
    path: '/fleets/{id}/settings',
    permission: 'fleet.read',
    params: idParams,
    answer: fleetWithSettings,
    handle: ({ db, params }) => readFleetWithSettings(db, params.id),
  }),

  route({
    name: 'previewFleetSettings',
    tag,
    summary: "See the CPU shares and bills that a fleet's new settings would change",
    method: 'post',
    path: '/fleets/{id}/settings/preview',
    permission: 'fleet.write',
    params: idParams,
    body: fleetSettings,
    answer: changePreview,
    handle: ({ db, params, body, now }) =>
      inSnapshot(db, (snapshot) => assessSettings(snapshot, params.id, body, now)),
  }),

  changeRoute({
    name: 'setFleetSettings',
    tag,
    summary: "Replace a fleet's scheduling and power profile",
    description: 'Devices hear only of scheduling. Tenants who may pay more are told.',
    method: 'put',
    path: '/fleets/{id}/settings',
    permission: 'fleet.write',
    params: idParams,
    body: fleetSettings,
    answer: fleetWithSettings,
    action: 'fleet.settings',
    announces: ['fleet', 'devices'],
    async handle({ db, actor, params: { id }, body, now }) {
      const outcome = await changeSettings(db, { id, settings: body, by: actor.label }, now);
      const answer = await readFleetWithSettings(db, id);
      return { subject: { type: 'fleet', id }, details: { ...body, ...outcome }, answer };
    },
  }),
];
