import { pageOf, pageQuery } from '@sublet/schemas/http/common';
import {
  deviceUpdate,
  fleetRelease,
  newReturn,
  newRollout,
  retryResult,
  rollout,
  rolloutDevicePage,
  rolloutDeviceQuery,
  rolloutEvent,
  rolloutParams,
  rolloutPreview,
  rolloutQuery,
  rolloutRetry,
} from '@sublet/schemas/http/rollouts';
import type { Database } from '../platform/database.ts';
import type { Actor } from '../platform/http/actor.ts';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { deviceParams, idParams } from '../platform/queries.ts';
import {
  abortRollout,
  approveWave,
  endRest,
  pauseRollout,
  requireAction,
  resumeRollout,
  retryFailed,
} from './actions.ts';
import { changeRollouts, type Work } from './offers.ts';
import { planReturn, planRollout, previewOf } from './plan.ts';
import { listParts, readDeviceUpdate } from './read-devices.ts';
import { listHistory, listRollouts, readFleetRelease, readRollout } from './read.ts';
import { startReturn, startRollout } from './start.ts';
import { warnOfStoppedTasks } from './warnings.ts';

const tag = 'Rollouts';
const reading = { tag, method: 'get', permission: 'fleet.read' } as const;
const acting = { tag, method: 'post', permission: 'fleet.write' } as const;

function asCaller<Result>(
  { db, now, actor }: { db: Database; now: Date; actor: Actor },
  change: (work: Work) => Promise<Result>,
): Promise<Result> {
  return changeRollouts({ db, now, actor: actor.label }, change);
}

async function changed(db: Database, id: string) {
  const answer = await readRollout(db, id);
  const { name, release, fleet, returnOf, settings, wave, counts } = answer;
  const details = { name, release: release?.id, fleet, returnOf, settings, wave, counts };
  return { subject: { type: 'rollout', id }, details, answer };
}

function actionRoute(
  verb: string,
  act: (work: Work, id: string) => Promise<void>,
  words: { summary: string; description: string },
): Route {
  return changeRoute({
    ...acting,
    ...words,
    name: `${verb}Rollout`,
    path: `/rollouts/{id}/${verb}`,
    params: rolloutParams,
    answer: rollout,
    action: `rollout.${verb}`,
    announces: ['rollouts'],
    async handle(call) {
      await asCaller(call, (work) => act(work, call.params.id));
      return changed(call.db, call.params.id);
    },
  });
}

export const rolloutRoutes: Route[] = [
  route({
    ...reading,
    name: 'listRollouts',
    summary: 'List rollouts, newest first',
    path: '/rollouts',
    query: rolloutQuery,
    answer: pageOf(rollout),
    handle: ({ db, query }) => listRollouts(db, query),
  }),

  route({
    ...acting,
    name: 'previewRollout',
    summary: 'See which devices a rollout would touch, and which it would leave out',
    path: '/rollouts/preview',
    body: newRollout,
    answer: rolloutPreview,
    handle: async ({ db, body, now }) => previewOf(await planRollout(db, body, now)),
  }),

  changeRoute({
    ...acting,
    name: 'startRollout',
    summary: 'Roll a release out to devices',
    path: '/rollouts',
    body: newRollout,
    status: 201,
    answer: rollout,
    action: 'rollout.start',
    announces: ['rollouts'],
    async handle(call) {
      return changed(call.db, await asCaller(call, (work) => startRollout(work, call.body)));
    },
  }),

  route({
    ...reading,
    name: 'getRollout',
    summary: 'Read a rollout, with counts for each wave',
    path: '/rollouts/{id}',
    params: rolloutParams,
    answer: rollout,
    handle: ({ db, params }) => readRollout(db, params.id),
  }),

  route({
    ...reading,
    name: 'listRolloutDevices',
    summary: "List a rollout's devices by id, each with its state and reason",
    path: '/rollouts/{id}/devices',
    params: rolloutParams,
    query: rolloutDeviceQuery,
    answer: rolloutDevicePage,
    handle: ({ db, params, query, now }) => listParts(db, params.id, query, now),
  }),

  route({
    ...reading,
    name: 'listRolloutHistory',
    summary: 'List what has happened to a rollout, newest first',
    path: '/rollouts/{id}/history',
    params: rolloutParams,
    query: pageQuery,
    answer: pageOf(rolloutEvent),
    handle: ({ db, params, query }) => listHistory(db, params.id, query),
  }),

  actionRoute('pause', pauseRollout, {
    summary: 'Pause a rollout',
    description: 'No further device starts. Downloads that have begun finish.',
  }),

  actionRoute('resume', resumeRollout, {
    summary: 'Resume a paused or halted rollout',
    description: 'After a halt, the failures so far no longer count.',
  }),

  actionRoute('approve', approveWave, {
    summary: "Approve a rollout's next wave",
    description: 'Only while it awaits approval.',
  }),

  actionRoute('abort', abortRollout, {
    summary: 'Abort a rollout',
    description: 'Downloads stop, and updated devices keep the release. It cannot be resumed.',
  }),

  changeRoute({
    ...acting,
    name: 'retryRollout',
    summary: "Queue a rollout's failed devices again",
    description: 'This does not resume a halted rollout.',
    path: '/rollouts/{id}/retry',
    params: rolloutParams,
    body: rolloutRetry,
    answer: retryResult,
    action: 'rollout.retry',
    announces: ['rollouts'],
    async handle(call) {
      const { id } = call.params;
      const answer = await asCaller(call, (work) => retryFailed(work, id, call.body.devices));
      return { subject: { type: 'rollout', id }, details: answer, answer };
    },
  }),

  route({
    ...acting,
    name: 'previewReturn',
    summary: 'See which devices can go back to their previous release, and which cannot',
    path: '/rollouts/{id}/return/preview',
    params: rolloutParams,
    body: newReturn,
    answer: rolloutPreview,
    async handle({ db, params, body, now }) {
      const original = await requireAction(db, params.id, 'return');
      const plan = await planReturn(db, original, body, now);
      return previewOf(plan, await warnOfStoppedTasks(db, plan.waves.flat()));
    },
  }),

  changeRoute({
    ...acting,
    name: 'returnRollout',
    summary: 'Give each updated device the release that it had before',
    description: 'Aborts this rollout, and answers with the new one that undoes it.',
    path: '/rollouts/{id}/return',
    params: rolloutParams,
    body: newReturn,
    status: 201,
    answer: rollout,
    action: 'rollout.return',
    announces: ['rollouts'],
    async handle(call) {
      const id = await asCaller(call, (work) => startReturn(work, call.params.id, call.body));
      return changed(call.db, id);
    },
  }),

  route({
    ...reading,
    name: 'getDeviceUpdate',
    summary: 'Read what a device runs, and how its latest update went',
    path: '/devices/{id}/update',
    params: deviceParams,
    answer: deviceUpdate,
    handle: ({ db, params, now }) => readDeviceUpdate(db, params.id, now),
  }),

  changeRoute({
    ...acting,
    name: 'endDeviceRest',
    summary: 'Let a resting device take updates again',
    path: '/devices/{id}/update/end-rest',
    params: deviceParams,
    answer: deviceUpdate,
    action: 'device.end_rest',
    announces: ['rollouts', 'devices'],
    async handle(call) {
      const { db, params, now } = call;
      const before = await readDeviceUpdate(db, params.id, now);
      await asCaller(call, (work) => endRest(work, params.id));
      return {
        subject: { type: 'device', id: params.id },
        details: { failuresInARow: before.failuresInARow },
        answer: await readDeviceUpdate(db, params.id, now),
      };
    },
  }),

  route({
    ...reading,
    name: 'getFleetRelease',
    summary: 'Read the release that a fleet gives to devices that join it',
    path: '/fleets/{id}/release',
    params: idParams,
    answer: fleetRelease,
    handle: ({ db, params }) => readFleetRelease(db, params.id),
  }),
];
