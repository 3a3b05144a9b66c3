import { newReleaseKey, releaseKey, releaseKeys } from '@sublet/schemas/http/releases';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { idParams } from '../platform/queries.ts';
import { addKey, listKeys, retireKey } from './keys.ts';

const tag = 'Releases';

export const keyRoutes: Route[] = [
  route({
    name: 'listReleaseKeys',
    tag,
    summary: 'List the public keys that releases are checked against, oldest first',
    method: 'get',
    path: '/release-keys',
    permission: 'fleet.read',
    answer: releaseKeys,
    handle: async ({ db }) => ({ items: await listKeys(db) }),
  }),

  changeRoute({
    name: 'addReleaseKey',
    tag,
    summary: 'Register a public key, so that the releases it signs are taken',
    method: 'post',
    path: '/release-keys',
    permission: 'releases.trust',
    body: newReleaseKey,
    status: 201,
    answer: releaseKey,
    action: 'release-key.add',
    announces: ['releases'],
    async handle({ db, actor, body, now }) {
      const answer = await addKey(db, { ...body, by: actor.label }, now);
      const { id, name } = answer;
      return { subject: { type: 'release-key', id }, details: { name }, answer };
    },
  }),

  changeRoute({
    name: 'retireReleaseKey',
    tag,
    summary: 'Retire a key for good, so that nothing more signed with it is taken',
    description: 'Its releases stay. Devices trust it until they run an image without it.',
    method: 'post',
    path: '/release-keys/{id}/retire',
    permission: 'releases.trust',
    params: idParams,
    answer: releaseKey,
    action: 'release-key.retire',
    announces: ['releases'],
    async handle({ db, params: { id }, now }) {
      const answer = await retireKey(db, id, now);
      return { subject: { type: 'release-key', id }, details: { name: answer.name }, answer };
    },
  }),
];
