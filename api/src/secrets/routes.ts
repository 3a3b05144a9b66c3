import { serviceName } from '@sublet/schemas/grants';
import { newSecret, secret, taskSecrets } from '@sublet/schemas/http/secrets';
import { inSnapshot } from '../platform/database.ts';
import { notFound } from '../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { idParams } from '../platform/queries.ts';
import { deleteSecret, SET_ACTION, setSecret } from './change.ts';
import { readSecrets } from './read.ts';

const tag = 'Secrets';
const params = idParams.extend({ name: serviceName });

export const secretRoutes: Route[] = [
  route({
    name: 'listSecrets',
    tag,
    summary: "List a task's secrets, without their values, and count the devices that have them",
    method: 'get',
    path: '/tasks/{id}/secrets',
    permission: 'tasks.read',
    params: idParams,
    answer: taskSecrets,
    handle: ({ db, services, actor, params: { id } }) =>
      inSnapshot(db, (snapshot) =>
        readSecrets(snapshot, actor.tenantId, id, services.authority.secrets),
      ),
  }),

  changeRoute({
    name: 'setSecret',
    tag,
    summary: 'Add a secret to a task, or replace one',
    description: 'No route gives the value back.',
    method: 'put',
    path: '/tasks/{id}/secrets/{name}',
    permission: 'secrets.write',
    params,
    body: newSecret,
    answer: secret,
    action: SET_ACTION,
    announces: ['fleet', 'devices', 'billing'],
    async handle({ db, services, actor, params: { id, name }, body, now }) {
      const { secrets } = services.authority;
      const scope = actor.tenantId;
      const replaced = await setSecret(db, { scope, task: id, name }, body, { secrets, now });

      const { items } = await readSecrets(db, scope, id, secrets);
      const answer = items.find((item) => item.name === name);
      if (!answer) throw notFound('secret', name);
      return { subject: { type: 'task', id }, details: { name, use: body.use, replaced }, answer };
    },
  }),

  changeRoute({
    name: 'deleteSecret',
    tag,
    summary: 'Delete a secret, here and on every device',
    method: 'delete',
    path: '/tasks/{id}/secrets/{name}',
    permission: 'secrets.write',
    params,
    action: 'secret.delete',
    announces: ['fleet', 'devices', 'billing'],
    async handle({ db, actor, params: { id, name }, now }) {
      await deleteSecret(db, { scope: actor.tenantId, task: id, name }, now);
      return { subject: { type: 'task', id }, details: { name } };
    },
  }),
];
