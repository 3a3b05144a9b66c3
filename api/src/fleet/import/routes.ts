import {
  importPreview,
  importQuery,
  importResult,
  MAX_IMPORT_BYTES,
  MAX_IMPORT_DEVICES,
} from '@sublet/schemas/http/device-import';
import type { Response } from 'express';
import { recordAudit } from '../../platform/audit.ts';
import { Problem } from '../../platform/http/problem.ts';
import { type Route, route } from '../../platform/http/route.ts';
import { announce } from '../../platform/live.ts';
import { credentialsOf, storeCertificates } from '../certificates/certificates.ts';
import { insertDevices } from '../devices/enrol.ts';
import { idsOf } from '../devices/locks.ts';
import { changeToDevices } from '../devices/selection.ts';
import { alreadyEnrolled, examineFile, issueForAll, refuseRows } from './import.ts';

const PREVIEW_ROWS = 20;

const fileRoute = {
  tag: 'Devices',
  method: 'post',
  permission: 'fleet.write',
  query: importQuery,
  upload: { contentType: 'text/csv', limitBytes: MAX_IMPORT_BYTES },
} as const;

/** The answer holds the only copy of the keys, so an import that nobody awaits must not commit. */
function whenCallerLeaves(response: Response): AbortSignal {
  const left = new AbortController();
  response.on('close', () => left.abort(new Problem(400, 'The caller left before the answer.')));
  return left.signal;
}

export const importRoutes: Route[] = [
  route({
    ...fileRoute,
    name: 'previewImport',
    summary: 'See how a CSV file of devices would be read',
    description: 'Changes nothing. A file that cannot be read at all is a 422.',
    path: '/devices/import/preview',
    answer: importPreview,
    async handle({ db, upload, query }) {
      const file = await examineFile(db, upload, query);
      return { ...file, rows: file.rows.slice(0, PREVIEW_ROWS), validCount: file.rows.length };
    },
  }),

  // Keeps its own transaction, so that no connection is held while certificates are signed.
  route({
    ...fileRoute,
    name: 'importDevices',
    summary: 'Enrol the devices in a CSV file',
    description: `All or nothing, up to ${MAX_IMPORT_DEVICES} devices. The answer holds their private keys, of which Sublet keeps no copy.`,
    path: '/devices/import',
    status: 201,
    answer: importResult,
    async handle({
      db,
      services: { authority, config },
      actor,
      upload,
      query,
      now,
      request,
      response,
    }) {
      const callerLeft = whenCallerLeaves(response);
      const { rows, problems } = await examineFile(db, upload, query);
      if (problems.length > 0) throw refuseRows(problems);

      const ids = idsOf(rows);
      const issued = await issueForAll(authority, ids, now, callerLeft);
      await db.transaction().execute(async (trx) => {
        const devices = rows.map((row) => ({ ...row, simulated: query.simulated ?? false }));
        const taken = await insertDevices(trx, devices, now);
        if (taken.length > 0) throw refuseRows(taken.map(alreadyEnrolled));

        await storeCertificates(trx, issued, now);
        await recordAudit(trx, {
          ...changeToDevices(ids, query),
          action: 'device.import',
          actor: actor.label,
          address: request.ip,
        });
        await announce(trx, ['fleet', 'devices']);
        callerLeft.throwIfAborted();
      });

      return {
        mqttUrl: config.deviceMqttUrl,
        devices: issued.map((certificate) => ({
          id: certificate.deviceId,
          credentials: credentialsOf(authority, certificate),
        })),
      };
    },
  }),
];
