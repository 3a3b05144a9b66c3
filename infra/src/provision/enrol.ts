// The server and the key on disk are the only record of progress, so a run can stop anywhere.

import { existsSync } from 'node:fs';
import { createCsr } from '@sublet/api/pki/csr';
import { enrolment } from '@sublet/schemas/http/certificates';
import { type DeviceDetail, deviceDetail } from '@sublet/schemas/http/devices';
import { type ApiClient, ApiRefusal } from '../system/api-client.ts';
import type { Board } from './batch.ts';
import type { BoardFolder } from './board-folder.ts';

export type Step =
  | { action: 'enrol' }
  | { action: 'resume'; serial: string }
  | { action: 'rekey'; isKeySpent: boolean };

export function hasStatus(error: unknown, status: number): boolean {
  return error instanceof ApiRefusal && error.status === status;
}

async function findDevice(api: ApiClient, id: string): Promise<DeviceDetail | undefined> {
  try {
    return deviceDetail.parse(await api.get(`/devices/${id}`));
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}

/** What the board needs, or why it cannot be provisioned. It changes nothing. */
export async function planStep(
  api: ApiClient,
  id: string,
  folder: BoardFolder,
  mayRekey: boolean,
): Promise<Step | string> {
  const device = await findDevice(api, id);
  if (!device) {
    if (!existsSync(folder.certificateFile)) return { action: 'enrol' };
    return `has a certificate, but this server does not know it; if it is the right server, delete ${folder.certificateFile}`;
  }
  if (device.archivedAt) return 'is archived; restore it first';

  const key = await folder.readKey();
  const forKey = device.certificates.filter(({ keyId }) => keyId === key?.id);
  // The oldest, so that a second run writes the same image.
  const held = forKey.findLast(({ state }) => state === 'valid');
  if (held) return { action: 'resume', serial: held.serial };

  const canConnect = device.certificates.some(({ state }) => state === 'valid');
  if (canConnect && device.presence !== 'never') {
    return `is in the field (last seen ${device.lastSeenAt}) with a key that is not in this folder; to replace that key, revoke the device and add --rekey`;
  }
  if (mayRekey) return { action: 'rekey', isKeySpent: forKey.length > 0 };
  return canConnect
    ? 'is enrolled with a key that is not in this folder; use its own --out, or add --rekey to revoke that key'
    : 'has no valid certificate; add --rekey to give it a new key';
}

export async function takeStep(api: ApiClient, board: Board, folder: BoardFolder, step: Step) {
  const { id, name, fleet, tags } = board;
  if (step.action === 'rekey' && step.isKeySpent) await folder.setKeyAside();
  const key = await folder.ensureKey();
  const fetchIssued = (serial: string) => api.get(`/devices/${id}/certificates/${serial}`);

  async function obtain(): Promise<unknown> {
    if (step.action === 'resume') return fetchIssued(step.serial);
    const csr = await createCsr(key.pem, id);
    if (step.action === 'rekey') {
      return api.post(`/devices/${id}/certificates`, { csr, revokeOthers: true });
    }
    try {
      return await api.post('/devices', { id, name, fleet, tags, csr });
    } catch (error) {
      // The request of a run that was killed may have arrived since this one looked.
      const next = hasStatus(error, 409) && (await planStep(api, id, folder, false));
      if (typeof next === 'object' && next.action === 'resume') return fetchIssued(next.serial);
      throw error;
    }
  }

  const { serial, mqttUrl, credentials } = enrolment.parse(await obtain());
  await folder.saveCertificate(credentials.cert);
  return { serial, mqttUrl, ca: credentials.ca, cert: credentials.cert, key: key.pem };
}
