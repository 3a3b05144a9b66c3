import { randomBytes } from 'node:crypto';
import { enrolment } from '@sublet/schemas/http/certificates';
import { deviceDetail } from '@sublet/schemas/http/devices';
import { z } from 'zod';
import type { App } from '../support/app.ts';
import type { Answer } from '../support/client.ts';

const page = z.object({ items: z.array(z.object({ id: z.string() })) });

export function uniqueId(prefix: string): string {
  return `${prefix}-${randomBytes(4).toString('hex')}`;
}

export function idsIn(answer: unknown): string[] {
  return page.parse(answer).items.map((item) => item.id);
}

/** For `toMatchObject`: a refusal that names one field. */
export function refusal(status: number, field: string) {
  return { status, body: { errors: [{ field }] } };
}

export function statusesOf(answers: Answer[]): number[] {
  return answers.map((answer) => answer.status).sort();
}

/** A new device or a new certificate, with the key that Sublet made for it. */
export function withKey(answer: unknown) {
  const { credentials, ...rest } = enrolment.parse(answer);
  return { ...rest, credentials: { ...credentials, key: z.string().parse(credentials.key) } };
}

export async function enrol(app: App, fields: object = {}) {
  return withKey(await app.api.post('/devices', { id: uniqueId('device'), ...fields }));
}

export async function readDevice(app: App, id: string) {
  return deviceDetail.parse(await app.api.get(`/devices/${id}`));
}

export async function addTenant(app: App): Promise<string> {
  const id = uniqueId('tenant');
  await app.api.post('/tenants', { id, name: id, currency: 'EUR' });
  return id;
}

export async function addTask(app: App, owner?: string) {
  const tenant = owner ?? (await addTenant(app));
  const task = uniqueId('task');
  await app.api.post('/tasks', { id: task, tenant, tier: 'standard' });
  return { task, tenant };
}
