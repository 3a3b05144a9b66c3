import { suspension } from '@sublet/schemas/http/device-state';
import { Problem } from '../../platform/http/problem.ts';
import { changeRoute, type Route } from '../../platform/http/route.ts';
import { deviceParams } from '../../platform/queries.ts';
import { lockDevice } from '../devices/locks.ts';
import { readSuspension } from './read.ts';

export const suspensionRoutes: Route[] = [
  changeRoute({
    name: 'liftSuspension',
    tag: 'Devices',
    summary: 'Let a device that was suspended for flooding connect again',
    description: 'If it floods again within a day, its next suspension is still twice as long.',
    method: 'post',
    path: '/devices/{id}/suspension/lift',
    permission: 'fleet.write',
    params: deviceParams,
    answer: suspension,
    action: 'device.lift_suspension',
    announces: ['devices'],
    async handle({ db, params: { id }, now }) {
      await lockDevice(db, id);
      await db
        .updateTable('device_suspensions')
        .set({ ends_at: now })
        .where('device_id', '=', id)
        .where('ends_at', '>', now)
        .execute();
      const answer = await readSuspension(db, id, now);
      if (!answer) throw new Problem(409, `Device "${id}" is not suspended.`);
      return { subject: { type: 'device', id }, details: { strikes: answer.strikes }, answer };
    },
  }),
];
