import {
  certificate,
  enrolment,
  MAX_VALID_CERTIFICATES,
  rotation,
  serial,
} from '@sublet/schemas/http/certificates';
import { deviceDetail } from '@sublet/schemas/http/devices';
import { sql } from 'kysely';
import { notFound, Problem } from '../../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../../platform/http/route.ts';
import { archivedReference, deviceParams, isAnyOf } from '../../platform/queries.ts';
import { lockDevice } from '../devices/locks.ts';
import { getDevice } from '../devices/read.ts';
import { grantCertificate, listCertificates, revokeCertificates } from './certificates.ts';
import { resealSecretsOf } from './reseal.ts';

const tag = 'Certificates';

export const certificateRoutes: Route[] = [
  route({
    name: 'getCertificate',
    tag,
    summary: "Read a certificate and the authority's, in PEM",
    description: 'For a device whose key you hold. Sublet has no copy of a key.',
    method: 'get',
    path: '/devices/{id}/certificates/{serial}',
    permission: 'fleet.read',
    params: deviceParams.extend({ serial }),
    answer: enrolment,
    async handle({ db, services: { authority, config }, params: { id, serial: wanted } }) {
      const stored = await db
        .selectFrom('device_certificates')
        .select('certificate_pem')
        .where('device_id', '=', id)
        .where('serial', '=', wanted)
        .executeTakeFirst();
      if (!stored) throw notFound('certificate', wanted);
      const credentials = { ca: authority.caPem, cert: stored.certificate_pem };
      return { id, serial: wanted, mqttUrl: config.deviceMqttUrl, credentials };
    },
  }),

  changeRoute({
    name: 'rotateCertificate',
    tag,
    summary: 'Issue a device a new certificate',
    description: 'The older ones stay valid unless asked, so that a remote device is not stranded.',
    method: 'post',
    path: '/devices/{id}/certificates',
    permission: 'fleet.write',
    params: deviceParams,
    body: rotation,
    status: 201,
    answer: enrolment,
    action: 'certificate.rotate',
    announces: ['fleet', 'devices'],
    async handle({ db, services, params: { id }, body, now }) {
      const device = await lockDevice(db, id);
      if (device.archived_at) throw archivedReference('id', 'device', id);

      const revoked = body.revokeOthers
        ? await revokeCertificates(db, sql`device_id = ${id}`, now)
        : [];
      const valid = (await listCertificates(db, id, now)).filter(({ state }) => state === 'valid');
      if (valid.length >= MAX_VALID_CERTIFICATES) {
        throw new Problem(
          409,
          `Device "${id}" already has ${valid.length} valid certificates. Revoke one first.`,
        );
      }

      const answer = await grantCertificate(db, services, { deviceId: id, csrPem: body.csr, now });
      await resealSecretsOf(db, id);
      return {
        subject: { type: 'device', id },
        details: { serial: answer.serial, revoked },
        answer,
      };
    },
  }),

  changeRoute({
    name: 'revokeCertificate',
    tag,
    summary: 'Revoke a certificate, and every other for the same key',
    description: "The device's connection is ended. It can return with another key's certificate.",
    method: 'post',
    path: '/devices/{id}/certificates/{serial}/revoke',
    permission: 'fleet.write',
    params: deviceParams.extend({ serial }),
    answer: certificate,
    action: 'certificate.revoke',
    announces: ['fleet', 'devices'],
    async handle({ db, params: { id, serial: wanted }, now }) {
      await lockDevice(db, id);
      // A certificate is no secret, so whoever has the key could go on with its renewal.
      const all = await listCertificates(db, id, now);
      const keyId = all.find((held) => held.serial === wanted)?.keyId;
      const serials = all.filter((held) => held.keyId === keyId).map((held) => held.serial);
      const revoked = await revokeCertificates(db, isAnyOf('serial', serials), now);
      await resealSecretsOf(db, id);
      const answer = (await listCertificates(db, id, now)).find((held) => held.serial === wanted);
      if (!answer) throw notFound('certificate', wanted);
      return { subject: { type: 'device', id }, details: { revoked }, answer };
    },
  }),

  changeRoute({
    name: 'revokeDevice',
    tag,
    summary: "Revoke all of a device's certificates",
    description: 'Its connection is ended. Its placements stay.',
    method: 'post',
    path: '/devices/{id}/revoke',
    permission: 'fleet.write',
    params: deviceParams,
    answer: deviceDetail,
    action: 'certificate.revoke',
    announces: ['fleet', 'devices'],
    async handle({ db, params: { id }, now }) {
      await lockDevice(db, id);
      const revoked = await revokeCertificates(db, sql`device_id = ${id}`, now);
      await resealSecretsOf(db, id);
      return {
        subject: { type: 'device', id },
        details: { revoked },
        answer: await getDevice(db, id, now),
      };
    },
  }),
];
