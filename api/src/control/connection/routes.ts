import {
  careResult,
  chosenChanges,
  chosenDevices,
  connectionPreview,
  deviceConnection,
  fleetConnection,
  MAX_RENEWALS_AT_ONCE,
  networkChange,
} from '@sublet/schemas/http/connection';
import type { DeviceSelection } from '@sublet/schemas/http/devices';
import { idsOf } from '../../fleet/devices/locks.ts';
import { changeToDevices, lockSelection } from '../../fleet/devices/selection.ts';
import type { Database } from '../../platform/database.ts';
import { invalidField } from '../../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { deviceParams, idParams } from '../../platform/queries.ts';
import {
  ableAmong,
  changeNetwork,
  restartDevices,
  retryChanges,
  withdrawChanges,
} from './change.ts';
import { readDeviceConnection, readFleetConnection } from './read.ts';
import { renewCertificates } from './renewal.ts';
import { settleChanges } from './settle.ts';

const tag = 'Connection';
const changing = { tag, method: 'post', permission: 'fleet.write', answer: careResult } as const;

/** Applies `change` to the selected devices that are in use, and gives its audit entry and answer. */
async function changeSelection(
  { db, body, now }: { db: Database; body: { devices: DeviceSelection }; now: Date },
  details: Record<string, unknown>,
  change: (ids: string[]) => Promise<string[]>,
) {
  const selected = await lockSelection(db, body.devices);
  const inUse = idsOf(selected.filter((device) => device.archived_at === null));
  // First, or a setting that has just failed would go out again with the new one.
  await settleChanges(db, inUse, now);
  const changed = await change(inUse);
  return {
    ...changeToDevices(changed, { ...details, filter: body.devices.filter }),
    answer: { selected: selected.length, changed: changed.length },
  };
}

export const connectionRoutes: Route[] = [
  route({
    name: 'getDeviceConnection',
    tag,
    summary: "Read how a device's last restart and connection changes went",
    method: 'get',
    path: '/devices/{id}/connection',
    permission: 'fleet.read',
    params: deviceParams,
    answer: deviceConnection,
    handle: ({ db, params, now }) => readDeviceConnection(db, params.id, now),
  }),

  route({
    name: 'getFleetConnection',
    tag,
    summary: "Count a fleet's connection changes by state",
    method: 'get',
    path: '/fleets/{id}/connection',
    permission: 'fleet.read',
    params: idParams,
    answer: fleetConnection,
    handle: ({ db, params }) => readFleetConnection(db, params.id),
  }),

  changeRoute({
    ...changing,
    name: 'restartDevices',
    summary: 'Restart devices',
    description: 'One that is asleep or offline restarts when it next connects.',
    path: '/devices/restart',
    body: chosenDevices,
    action: 'device.restart',
    announces: ['fleet', 'devices'],
    handle: (call) => changeSelection(call, {}, (ids) => restartDevices(call.db, ids, call.now)),
  }),

  route({
    ...changing,
    name: 'previewConnectionChange',
    summary: 'Count the devices that a connection change would reach',
    path: '/devices/connection/preview',
    body: chosenDevices,
    answer: connectionPreview,
    async handle({ db, body, now }) {
      const ids = idsOf(await lockSelection(db, body.devices));
      return { selected: ids.length, able: (await ableAmong(db, ids, now)).length };
    },
  }),

  changeRoute({
    ...changing,
    name: 'changeConnection',
    summary: 'Give devices a new Wi-Fi network or broker address',
    description: 'A device that cannot reach the server with it goes back to what it had.',
    path: '/devices/connection',
    body: networkChange,
    action: 'connection.change',
    announces: ['fleet', 'devices'],
    handle(call) {
      const { db, body, services, now } = call;
      const details = { ssid: body.wifi?.ssid, brokerUrl: body.brokerUrl };
      const { secrets } = services.authority;
      return changeSelection(call, details, (ids) =>
        changeNetwork(db, ids, body, { secrets, now }),
      );
    },
  }),

  changeRoute({
    ...changing,
    name: 'renewCertificates',
    summary: 'Send devices a new certificate for the key that each has',
    description: 'Leaves out a device with a renewal pending, or with four lasting certificates.',
    path: '/devices/connection/renew',
    body: chosenDevices,
    action: 'certificate.renew',
    announces: ['fleet', 'devices'],
    handle: (call) =>
      changeSelection(call, {}, (ids) => {
        if (ids.length > MAX_RENEWALS_AT_ONCE) {
          throw invalidField('devices', `must be at most ${MAX_RENEWALS_AT_ONCE} at once`);
        }
        const { db, services, now } = call;
        return renewCertificates(db, ids, { authority: services.authority, now });
      }),
  }),

  changeRoute({
    ...changing,
    name: 'retryConnectionChanges',
    summary: 'Send failed connection changes again',
    path: '/devices/connection/retry',
    body: chosenChanges,
    action: 'connection.retry',
    announces: ['fleet', 'devices'],
    handle(call) {
      const { setting } = call.body;
      return changeSelection(call, { setting }, (ids) =>
        retryChanges(call.db, ids, setting, call.now),
      );
    },
  }),

  changeRoute({
    ...changing,
    name: 'withdrawConnectionChanges',
    summary: 'Withdraw pending and failed connection changes',
    description: 'A device that has already heard of a change may still make it.',
    path: '/devices/connection/withdraw',
    body: chosenChanges,
    action: 'connection.withdraw',
    announces: ['fleet', 'devices'],
    handle(call) {
      const { setting } = call.body;
      return changeSelection(call, { setting }, (ids) => withdrawChanges(call.db, ids, setting));
    },
  }),
];
