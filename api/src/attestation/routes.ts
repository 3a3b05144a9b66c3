import { deviceAttestation, taskAttestation } from '@sublet/schemas/http/attestation';
import { chosenDevices } from '@sublet/schemas/http/connection';
import { bulkResult } from '@sublet/schemas/http/devices';
import { idsOf } from '../fleet/devices/locks.ts';
import { changeToDevices, lockSelection } from '../fleet/devices/selection.ts';
import { changeRoute, type Route, route } from '../platform/http/route.ts';
import { deviceParams, idParams } from '../platform/queries.ts';
import { challenge, readCandidates } from './challenges.ts';
import { readDeviceAttestation, readTaskAttestation } from './read.ts';
import { waiveMismatches } from './standings.ts';

const tag = 'Attestation';

export const attestationRoutes: Route[] = [
  route({
    name: 'getDeviceAttestation',
    tag,
    summary: 'Read what a device has shown of its image and programs',
    method: 'get',
    path: '/devices/{id}/attestation',
    permission: 'fleet.read',
    params: deviceParams,
    answer: deviceAttestation,
    handle: ({ db, params }) => readDeviceAttestation(db, params.id),
  }),

  route({
    name: 'getTaskAttestation',
    tag,
    summary: "Count the devices on which each of a task's programs is attested",
    method: 'get',
    path: '/tasks/{id}/attestation',
    permission: 'tasks.read',
    params: idParams,
    answer: taskAttestation,
    handle: ({ db, actor, params }) => readTaskAttestation(db, actor.tenantId, params.id),
  }),

  changeRoute({
    name: 'challengeDevices',
    tag,
    summary: 'Challenge devices to attest now',
    description:
      'One that is asleep or offline answers when it next connects. ' +
      'Those that are archived, or whose firmware cannot attest, are left unchanged.',
    method: 'post',
    path: '/devices/attestation/check',
    permission: 'fleet.write',
    body: chosenDevices,
    answer: bulkResult,
    action: 'attestation.check',
    announces: ['devices'],
    async handle({ db, services, body: { devices }, now }) {
      const selected = idsOf(await lockSelection(db, devices));
      const able = await readCandidates(db, selected);
      await challenge(db, able, { now, intervalMs: services.config.attestationIntervalMs });
      return {
        ...changeToDevices(idsOf(able), { filter: devices.filter }),
        answer: { selected: selected.length, changed: able.length },
      };
    },
  }),

  changeRoute({
    name: 'waiveMismatches',
    tag,
    summary: "Stop holding mismatched devices' usage, and alerting about them",
    description:
      'They stay mismatched, and what is held stays held. A different mismatch ends the waiver.',
    method: 'post',
    path: '/devices/attestation/waive',
    permission: 'holds.review',
    body: chosenDevices,
    answer: bulkResult,
    action: 'attestation.waive',
    announces: ['devices'],
    async handle({ db, actor, body: { devices }, now }) {
      const selected = idsOf(await lockSelection(db, devices));
      const waived = await waiveMismatches(db, selected, actor.label, now);
      return {
        ...changeToDevices(waived, { filter: devices.filter }),
        answer: { selected: selected.length, changed: waived.length },
      };
    },
  }),
];
