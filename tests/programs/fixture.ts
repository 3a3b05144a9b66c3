import { randomBytes } from 'node:crypto';
import { type Program, program } from '@sublet/schemas/http/programs';
import { addListeningDevice } from '../control/fixture.ts';
import { addTasks } from '../metering/fixture.ts';
import type { App } from '../support/app.ts';
import type { Client } from '../support/client.ts';
import { programSaying } from './modules.ts';

const firmware = { chip: 'linux', version: '1.0.0', digest: 'f'.repeat(64) };

/** Uploads a module that differs from every other. */
export async function upload(api: Client, task: string, query = ''): Promise<Program> {
  const module = programSaying(randomBytes(8).toString('hex'));
  return program.parse(await api.post(`/tasks/${task}/programs?${query}`, module));
}

export async function approved(app: App, task: string, query = ''): Promise<Program> {
  const { id } = await upload(app.api, task, query);
  return program.parse(await app.api.post(`/programs/${id}/approve`));
}

/** Gives the whole answer, so that a refusal can be looked at. */
export function decide(app: App, { id }: { id: string }, verb: string, body = {}) {
  return app.api.send('POST', `/programs/${id}/${verb}`, body);
}

/** A device with one task, which says through the broker what it holds. */
export async function addHost(app: App, id: string, task: string) {
  const device = await addListeningDevice(app, id, [task]);
  const says = (program: string | null, state: string, image = {}) =>
    device.confirm({
      inventory: { firmware: { ...firmware, ...image }, tasks: [{ task, program, state }] },
    });
  return {
    ...device,
    says,
    runs: (running: Program) => says(running.id, 'ready'),
    desiredTask: async () => (await device.latest()).tasks[0],
  };
}

/** A new task on a new device, which is named after it. */
export async function taskOnHost(app: App, task: string) {
  await addTasks(app, task);
  return addHost(app, `${task}-0`, task);
}

/** What a build would record. Its digest is the one digit, repeated. */
export function imageOf(digit: string, ...programs: { id: string }[]) {
  const held = programs.map(({ id }) => ({ id, flashBytes: 900 }));
  return { target: 'linux', version: '1.0.0', digest: digit.repeat(64), programs: held };
}

export async function mailAbout(app: App, { id }: { id: string }): Promise<string[]> {
  const mail = app.db.selectFrom('mail_outbox').select('body').where('about', '=', id);
  return (await mail.orderBy('position').execute()).map(({ body }) => body);
}
