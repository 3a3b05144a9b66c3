import { pageOf } from '@sublet/schemas/http/common';
import {
  fleetVersions,
  inspectedImage,
  MAX_RELEASE_BYTES,
  OVERSIZED,
  release,
  releaseQuery,
  releaseUploadQuery,
  uploadedRelease,
} from '@sublet/schemas/http/releases';
import { sql } from 'kysely';
import { z } from 'zod';
import { Problem } from '../platform/http/problem.ts';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { idParams } from '../platform/queries.ts';
import { keyRoutes } from './key-routes.ts';
import { getRelease, listReleases, readReleaseFile } from './read.ts';
import { ImageError } from './rules/refusals.ts';
import { readImageOrRelease } from './rules/release-file.ts';
import { uploadRelease } from './upload.ts';
import { listFleetVersions } from './versions.ts';

const tag = 'Releases';
const BINARY = 'application/octet-stream';

function refusedFile(message: string): Problem {
  return new Problem(422, message, [{ field: 'file', message }]);
}

const upload = {
  contentType: BINARY,
  limitBytes: MAX_RELEASE_BYTES,
  overLimit: () => refusedFile(OVERSIZED),
};

async function refusingBadImages<Answer>(work: () => Answer | Promise<Answer>): Promise<Answer> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof ImageError ? refusedFile(error.message) : error;
  }
}

function withdrawalRoute(verb: 'withdraw' | 'restore', summary: string): Route {
  return changeRoute({
    name: `${verb}Release`,
    tag,
    summary,
    method: 'post',
    path: `/releases/{id}/${verb}`,
    permission: 'fleet.write',
    params: idParams,
    answer: release,
    action: `release.${verb}`,
    announces: ['releases'],
    async handle({ db, params: { id }, now }) {
      await db
        .updateTable('releases')
        .set({ withdrawn_at: verb === 'restore' ? null : sql`coalesce(withdrawn_at, ${now})` })
        .where('id', '=', id)
        .execute();
      const answer = await getRelease(db, id);
      return { subject: { type: 'release', id }, details: { version: answer.version }, answer };
    },
  });
}

export const releaseRoutes: Route[] = [
  route({
    name: 'inspectImage',
    tag,
    summary: 'Read an ESP-IDF application image, signed or not, without keeping it',
    method: 'post',
    path: '/images/inspect',
    permission: 'fleet.read',
    upload,
    answer: inspectedImage,
    async handle({ upload: file }) {
      const { facts, seal } = await refusingBadImages(() => readImageOrRelease(file));
      return { ...facts, keyId: seal?.keyId ?? null };
    },
  }),

  changeRoute({
    name: 'uploadRelease',
    tag,
    summary: 'Upload a signed image as a release',
    description: 'The same image twice is the same release.',
    method: 'post',
    path: '/releases',
    permission: 'fleet.write',
    query: releaseUploadQuery,
    upload,
    status: 201,
    answer: uploadedRelease,
    action: 'release.upload',
    announces: ['releases'],
    async handle({ db, actor, query, upload: file, services: { config }, now }) {
      const given = { ...query, file, by: actor.label, slotBytes: config.slotBytes };
      const answer = await refusingBadImages(() => uploadRelease(db, given, now));
      const { id, version, chip, sha256, key, isNew } = answer;
      const details = { version, chip, sha256, key: key.id, isNew };
      return { subject: { type: 'release', id }, details, answer };
    },
  }),

  route({
    name: 'listReleases',
    tag,
    summary: 'List releases, newest first',
    method: 'get',
    path: '/releases',
    permission: 'fleet.read',
    query: releaseQuery,
    answer: pageOf(release),
    handle: ({ db, query }) => listReleases(db, query),
  }),

  route({
    name: 'getRelease',
    tag,
    summary: 'Read a release',
    method: 'get',
    path: '/releases/{id}',
    permission: 'fleet.read',
    params: idParams,
    answer: release,
    handle: ({ db, params }) => getRelease(db, params.id),
  }),

  route({
    name: 'downloadRelease',
    tag,
    summary: "Download a release's signed file",
    method: 'get',
    path: '/releases/{id}/file',
    // An image holds tenants' programs, which a viewer may not download one by one either.
    permission: 'fleet.write',
    params: idParams,
    streams: BINARY,
    async handle({ db, params, response }) {
      const { name, bytes } = await readReleaseFile(db, params.id);
      response.attachment(name).type(BINARY).send(bytes);
    },
  }),

  withdrawalRoute('withdraw', 'Withdraw a release, so that no rollout can use it'),
  withdrawalRoute('restore', 'Let rollouts use a withdrawn release again'),

  route({
    name: 'listFleetVersions',
    tag,
    summary: "Count each fleet's devices by the image that they run",
    method: 'get',
    path: '/firmware-versions',
    permission: 'fleet.read',
    answer: z.object({ fleets: z.array(fleetVersions) }),
    handle: async ({ db }) => ({ fleets: await listFleetVersions(db) }),
  }),

  ...keyRoutes,
];
