import { mkdir } from 'node:fs/promises';
import { credentials, enrolment } from '@sublet/schemas/http/certificates';
import { type ApiClient, ApiRefusal } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';
import { writeIdentity } from './device-identity.ts';

const enrolmentWithKey = enrolment.extend({ credentials: credentials.required() });

/** Enrols it as simulated, and writes its identity into `dir`. */
export async function enrolVirtualDevice(
  api: ApiClient,
  { id, fleet, dir }: { id: string; fleet?: string; dir: string },
): Promise<void> {
  // First, as the key is shown only once.
  await mkdir(dir, { recursive: true, mode: 0o700 });
  const answer = await api
    .post('/devices', { id, fleet, simulated: true })
    .catch((error: unknown) => {
      if (!(error instanceof ApiRefusal) || error.status !== 409) throw error;
      throw new StackError(
        `${error.message}\nIts key is not in ${dir}. Name its folder, or choose another id.`,
      );
    });
  const enrolled = enrolmentWithKey.parse(answer);
  await writeIdentity(dir, { id, brokerUrl: enrolled.mqttUrl, ...enrolled.credentials });
}
