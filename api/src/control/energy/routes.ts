import { deviceEnergy, fleetEnergy, tenantEnergy } from '@sublet/schemas/http/energy';
import { getTenant } from '../../fleet/tenants/tenants.ts';
import { inSnapshot } from '../../platform/database.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { deviceParams, idParams } from '../../platform/queries.ts';
import { readDeviceEnergy, readFleetEnergy, readTenantEnergyMwh } from './read.ts';

const tag = 'Energy';

export const energyRoutes: Route[] = [
  route({
    name: 'getDeviceEnergy',
    tag,
    summary: "Estimate a device's current and battery life from its last 7 days",
    method: 'get',
    path: '/devices/{id}/energy',
    permission: 'fleet.read',
    params: deviceParams,
    answer: deviceEnergy,
    handle: ({ db, params, now }) => readDeviceEnergy(db, params.id, now),
  }),

  route({
    name: 'getFleetEnergy',
    tag,
    summary: "Estimate a fleet's energy by tenant, and its shortest battery life",
    method: 'get',
    path: '/fleets/{id}/energy',
    permission: 'fleet.read',
    params: idParams,
    answer: fleetEnergy,
    handle: ({ db, params, now }) =>
      inSnapshot(db, (snapshot) => readFleetEnergy(snapshot, params.id, now)),
  }),

  route({
    name: 'getTenantEnergy',
    tag,
    summary: "Estimate the energy that a tenant's tasks used in the last 7 days",
    method: 'get',
    path: '/tenants/{id}/energy',
    permission: 'usage.read',
    params: idParams,
    answer: tenantEnergy,
    async handle({ db, actor, params, now }) {
      const { id } = await getTenant(db, actor.tenantId, params.id);
      return { energyMwh: await readTenantEnergyMwh(db, id, now) };
    },
  }),
];
