import { desiredState } from '@sublet/schemas/http/bans';
import { sql } from 'kysely';
import { inSnapshot } from '../../platform/database.ts';
import { notFound } from '../../platform/http/problem.ts';
import { route } from '../../platform/http/route.ts';
import { deviceParams } from '../../platform/queries.ts';
import { readDesired } from './read.ts';

export const getDesiredState = route({
  name: 'getDesiredState',
  tag: 'Devices',
  summary: 'Read the state that a device should be in, and whether it has confirmed it',
  method: 'get',
  path: '/devices/{id}/desired',
  permission: 'fleet.read',
  params: deviceParams,
  answer: desiredState,
  handle: ({ db, params: { id } }) =>
    inSnapshot(db, async (snapshot) => {
      const desired = (await readDesired(snapshot, [id])).get(id);
      if (!desired) throw notFound('device', id);

      const { reportedVersion, published } = await snapshot
        .selectNoFrom([
          sql<number | null>`(
            SELECT reported_version::float8 FROM device_states WHERE device_id = ${id}
          )`.as('reportedVersion'),
          sql<boolean>`NOT EXISTS (SELECT FROM desired_outbox WHERE device_id = ${id})`.as(
            'published',
          ),
        ])
        .executeTakeFirstOrThrow();
      const isApplied = (reportedVersion ?? 0) === desired.version;
      return {
        desired,
        state: isApplied ? 'applied' : 'pending',
        reportedVersion,
        published,
      } as const;
    }),
});
