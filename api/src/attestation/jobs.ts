import { SECOND_MS } from '@sublet/schemas/durations';
import { startSignedConsumer } from '../metering/signed/consumer.ts';
import { repeat } from '../platform/repeat.ts';
import type { Running, Services } from '../platform/services.ts';
import { judgeAnswers } from './answers.ts';
import { challengeChanged, challengeScheduled } from './schedule.ts';

export function startAttestationJobs(services: Services): Running[] {
  const { db, log } = services;
  const intervalMs = services.config.attestationIntervalMs;
  return [
    repeat({ name: 'Challenging devices', restMs: SECOND_MS, log }, async () => {
      await challengeChanged(db, { now: new Date(), intervalMs });
      await challengeScheduled(db, { now: new Date(), intervalMs });
    }),
    startSignedConsumer(services, {
      kind: 'attestation',
      name: 'Judging attestations',
      handle: (trx, rows) => judgeAnswers(trx, rows, intervalMs),
    }),
  ];
}
