import { retention, retentionChange, serviceStatus, system } from '@sublet/schemas/http/system';
import { noteRequest } from '../platform/http/request-log.ts';
import { changeRoute, route } from '../platform/http/route.ts';
import { changeSettings, readRetention, readSettings } from './retention/settings.ts';
import { readSystem } from './system.ts';

const getStatus = route({
  name: 'getStatus',
  tag: 'System',
  summary: 'Learn whether the database is available',
  description: 'It answers 200 at once in any state. A load balancer should ask `/readyz`.',
  method: 'get',
  path: '/status',
  permission: 'public',
  answersInOutage: true,
  answer: serviceStatus,
  handle({ services, response }) {
    noteRequest(response, { isRoutine: true });
    return Promise.resolve({ database: services.health.database });
  },
});

const getSystem = route({
  name: 'getSystem',
  tag: 'System',
  summary: 'Read the state of processes, database, ingest and jobs',
  method: 'get',
  path: '/system',
  permission: 'system.manage',
  answer: system,
  handle: ({ db, services }) => readSystem(db, services.broker.droppedMessages()),
});

const getRetention = route({
  name: 'getRetention',
  tag: 'System',
  summary: 'Read how long records are kept',
  method: 'get',
  path: '/retention',
  permission: 'system.manage',
  answer: retention,
  handle: ({ db, now }) => readRetention(db, now),
});

const setRetention = changeRoute({
  name: 'setRetention',
  tag: 'System',
  summary: 'Set how long records are kept',
  description: 'Nothing is removed for an hour afterwards, so a mistake can be put right.',
  method: 'put',
  path: '/retention',
  permission: 'system.manage',
  body: retentionChange,
  answer: retention,
  action: 'retention.update',
  announces: [],
  async handle({ db, body, now }) {
    const before = await readSettings(db);
    await changeSettings(db, body, now);
    return {
      subject: { type: 'retention' },
      details: { before, after: body },
      answer: await readRetention(db, now),
    };
  },
});

export const operationRoutes = [getStatus, getSystem, getRetention, setRetention];
