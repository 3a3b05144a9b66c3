import { enrolment } from '@sublet/schemas/http/certificates';
import { pageOf, pageQuery } from '@sublet/schemas/http/common';
import {
  bulkDeviceChange,
  bulkResult,
  deviceChange,
  deviceDetail,
  deviceExportQuery,
  devicePage,
  deviceQuery,
  newDevice,
  tagCount,
} from '@sublet/schemas/http/devices';
import { DEFAULT_FLEET } from '@sublet/schemas/http/fleets';
import { sendCsv } from '../../platform/http/csv-download.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { deviceParams, duplicateId } from '../../platform/queries.ts';
import { grantCertificate } from '../certificates/certificates.ts';
import { archiveDevice, changeDevices, editDevice, restoreDevice } from './change.ts';
import { insertDevices } from './enrol.ts';
import { EXPORT_HEADER, exportRows, getDevice, listDevices, listTags } from './read.ts';
import { changeToDevices } from './selection.ts';

const tag = 'Devices';

export const deviceRoutes: Route[] = [
  route({
    name: 'listDevices',
    tag,
    summary: 'Search, filter and sort devices',
    method: 'get',
    path: '/devices',
    permission: 'fleet.read',
    query: deviceQuery,
    answer: devicePage,
    handle: ({ db, query }) => listDevices(db, query),
  }),

  route({
    name: 'exportDevices',
    tag,
    summary: 'Download the devices that match, as CSV',
    description: 'An export asked for by `lastSeen` comes in id order.',
    method: 'get',
    // Not /devices/export, which would hide a device of that name.
    path: '/devices.csv',
    permission: 'fleet.read',
    query: deviceExportQuery,
    streams: 'text/csv',
    handle: ({ db, query, response }) =>
      sendCsv(response, {
        name: 'devices.csv',
        header: EXPORT_HEADER,
        rows: exportRows(db, query),
      }),
  }),

  route({
    name: 'getDevice',
    tag,
    summary: 'Read a device and its certificates',
    method: 'get',
    path: '/devices/{id}',
    permission: 'fleet.read',
    params: deviceParams,
    answer: deviceDetail,
    handle: ({ db, params: { id }, now }) => getDevice(db, id, now),
  }),

  changeRoute({
    name: 'enrolDevice',
    tag,
    summary: 'Enrol a device',
    description: 'Without a CSR, the answer holds a new private key. Sublet keeps no copy.',
    method: 'post',
    path: '/devices',
    permission: 'fleet.write',
    body: newDevice,
    status: 201,
    answer: enrolment,
    action: 'device.enrol',
    announces: ['fleet', 'devices'],
    async handle({ db, services, body, now }) {
      const { id, csr, name = null, fleet = DEFAULT_FLEET, tags = [], simulated = false } = body;
      const settings = { name, fleet, tags, simulated };
      const taken = await insertDevices(db, [{ id, ...settings }], now);
      if (taken.length > 0) throw duplicateId('device', id);

      const answer = await grantCertificate(db, services, { deviceId: id, csrPem: csr, now });
      return {
        subject: { type: 'device', id },
        details: { ...settings, serial: answer.serial },
        answer,
      };
    },
  }),

  changeRoute({
    name: 'updateDevice',
    tag,
    summary: "Change a device's name, fleet or tags",
    method: 'patch',
    path: '/devices/{id}',
    permission: 'fleet.write',
    params: deviceParams,
    body: deviceChange,
    answer: deviceDetail,
    action: 'device.update',
    announces: ['fleet', 'devices'],
    async handle({ db, params: { id }, body, now }) {
      await editDevice(db, id, body, now);
      return {
        subject: { type: 'device', id },
        details: body,
        answer: await getDevice(db, id, now),
      };
    },
  }),

  changeRoute({
    name: 'archiveDevice',
    tag,
    summary: 'Archive a device, end its placements and revoke its certificates',
    method: 'post',
    path: '/devices/{id}/archive',
    permission: 'fleet.write',
    params: deviceParams,
    answer: deviceDetail,
    action: 'device.archive',
    announces: ['fleet', 'devices'],
    async handle({ db, params: { id }, now }) {
      await archiveDevice(db, id, now);
      return { subject: { type: 'device', id }, answer: await getDevice(db, id, now) };
    },
  }),

  changeRoute({
    name: 'restoreDevice',
    tag,
    summary: 'Restore an archived device',
    description: 'Its certificates stay revoked: it needs a new one to connect.',
    method: 'post',
    path: '/devices/{id}/restore',
    permission: 'fleet.write',
    params: deviceParams,
    answer: deviceDetail,
    action: 'device.restore',
    announces: ['fleet', 'devices'],
    async handle({ db, params: { id }, now }) {
      await restoreDevice(db, id, now);
      return { subject: { type: 'device', id }, answer: await getDevice(db, id, now) };
    },
  }),

  changeRoute({
    name: 'changeDevices',
    tag,
    summary: 'Tag, move or archive many devices',
    description: 'All or nothing.',
    method: 'post',
    path: '/devices/bulk',
    permission: 'fleet.write',
    body: bulkDeviceChange,
    answer: bulkResult,
    action: 'device.bulk',
    announces: ['fleet', 'devices'],
    async handle({ db, body, now }) {
      const { devices, ...details } = body;
      const { selected, changed } = await changeDevices(db, body, now);
      return {
        ...changeToDevices(changed, { ...details, filter: devices.filter }),
        answer: { selected: selected.length, changed: changed.length },
      };
    },
  }),

  route({
    name: 'listTags',
    tag,
    summary: 'List the tags in use',
    method: 'get',
    path: '/tags',
    permission: 'fleet.read',
    query: pageQuery,
    answer: pageOf(tagCount),
    handle: ({ db, query }) => listTags(db, query),
  }),
];
