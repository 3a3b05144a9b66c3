import { pageOf, pageQuery } from '@sublet/schemas/http/common';
import { fleetPrograms, image, newImage } from '@sublet/schemas/http/programs';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { idParams } from '../platform/queries.ts';
import { listFleetPrograms, listImages, recordImage } from './images.ts';

const tag = 'Programs';

export const imageRoutes: Route[] = [
  route({
    name: 'listFleetPrograms',
    tag,
    summary: "List the programs that belong in a fleet's next image",
    description: 'The current program of each task that is placed or standing in the fleet.',
    method: 'get',
    path: '/fleets/{id}/programs',
    permission: 'fleet.read',
    params: idParams,
    answer: fleetPrograms,
    handle: async ({ db, params }) => ({ programs: await listFleetPrograms(db, params.id) }),
  }),

  route({
    name: 'listImages',
    tag,
    summary: 'List the images built for a fleet, newest first',
    method: 'get',
    path: '/fleets/{id}/images',
    permission: 'fleet.read',
    params: idParams,
    query: pageQuery,
    answer: pageOf(image),
    handle: ({ db, params, query }) => listImages(db, params.id, query),
  }),

  changeRoute({
    name: 'recordImage',
    tag,
    summary: 'Record a built image, which releases its programs',
    method: 'post',
    path: '/fleets/{id}/images',
    permission: 'fleet.write',
    params: idParams,
    body: newImage,
    status: 201,
    answer: image,
    action: 'image.record',
    announces: ['programs'],
    async handle({ db, actor, params: { id }, body, now }) {
      const answer = await recordImage(db, { fleet: id, image: body, by: actor.label }, now);
      return { subject: { type: 'fleet', id }, details: body, answer };
    },
  }),
];
