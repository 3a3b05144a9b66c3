import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { databaseState } from '@sublet/schemas/http/system';
import { Counter, Gauge, Registry } from 'prom-client';
import { receiptsByResult } from '../../evidence/receipts/job.ts';
import type { Ingest } from '../../metering/ingest/ingest.ts';
import { pkiFiles } from '../../pki/files.ts';
import { linkTo } from '../../platform/database-link.ts';
import { failuresByLoop } from '../../platform/repeat.ts';
import type { Services } from '../../platform/services.ts';
import type { StoredFigures } from './stored-figures.ts';

const PRESENCES = ['online', 'sleeping', 'offline', 'never'];
const SIGNED_KINDS = ['receipts', 'attestation'];

type Sample = [labels: Record<string, string>, value: number];

/** Figures that are kept elsewhere, as they stand for one scrape. What is not known is absent. */
export class Readings {
  readonly registry = new Registry();

  /** A name that ends in `_total` is a counter. */
  add(name: string, help: string, values: number | Sample[]): void {
    const samples: Sample[] = typeof values === 'number' ? [[{}, values]] : values;
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    if (samples.length === 0) return;
    const options = { name: `sublet_${name}`, help, labelNames, registers: [this.registry] };
    const metric = name.endsWith('_total') ? new Counter(options) : new Gauge(options);
    for (const [labels, value] of samples) metric.inc(labels, value);
  }
}

function by(label: string, values: Iterable<[string, number]>): Sample[] {
  return [...values].map(([key, value]) => [{ [label]: key }, value]);
}

export function readProcess(readings: Readings, { config, health, broker }: Services): void {
  const roles = [...new Set(config.roles)].map((role): Sample => [{ role }, 1]);
  readings.add('role', 'The roles of this process.', roles);
  readings.add('ready', 'Whether /readyz answers 200.', Number(health.readiness().ready));
  readings.add(
    'database_state',
    'One for the state that the database is in.',
    databaseState.options.map((state) => [{ state }, Number(state === health.database)]),
  );
  readings.add(
    'pool_connections',
    'Connections of each pool that are busy or idle, its limit, and the queries waiting for one.',
    linkTo(config.databaseUrl)
      .pools()
      .flatMap(([pool, name]): Sample[] => [
        [{ pool: name, state: 'busy' }, pool.totalCount - pool.idleCount],
        [{ pool: name, state: 'idle' }, pool.idleCount],
        [{ pool: name, state: 'waiting' }, pool.waitingCount],
        [{ pool: name, state: 'limit' }, pool.options.max],
      ]),
  );
  readings.add('broker_connected', 'Whether the broker is reached.', +broker.client.connected);
  readings.add(
    'broker_dropped_messages_total',
    'Messages that the broker has dropped since it started, because a queue was full.',
    broker.droppedMessages(),
  );
  readings.add(
    'loop_failures_total',
    'Failed rounds of background work.',
    by('loop', failuresByLoop),
  );
  if (config.roles.includes('jobs')) {
    const results = by('result', Object.entries(receiptsByResult));
    readings.add('receipts_total', 'Receipts that were checked.', results);
  }
}

export function readIngest(readings: Readings, ingest: Ingest): void {
  const stats = ingest.stats();
  readings.add('ingest_messages_total', 'Messages taken from devices.', stats.messages);
  readings.add('ingest_refused_total', 'Messages refused.', stats.refused);
  readings.add('ingest_failed_commits_total', 'Commits that failed.', stats.failedCommits);
  readings.add('ingest_waiting_messages', 'Messages not yet committed.', stats.waitingMessages);
  readings.add('ingest_lag_seconds', 'How far ingest is behind.', stats.lagSeconds);
  readings.add('ingest_stalled', 'Whether commits are failing now.', Number(stats.isStalled));
}

export function readStored(readings: Readings, stored: StoredFigures): void {
  const { oldestQueuedSeconds, ...jobs } = stored.jobs;
  const countOf = (presence: string) =>
    stored.presence.find((row) => row.presence === presence)?.count ?? 0;
  readings.add(
    'devices',
    'Devices that are not archived.',
    PRESENCES.map((presence) => [{ presence }, countOf(presence)]),
  );
  readings.add('holds', 'Held reports that await review.', stored.holds);
  readings.add('held_ticks', 'Ticks in those reports.', stored.heldTicks);
  readings.add(
    'desired_outbox',
    'Devices whose state is yet to be published.',
    stored.desiredOutbox,
  );
  readings.add(
    'signed_inbox',
    'Reports whose receipts or attestation are yet to be checked.',
    SIGNED_KINDS.map((kind) => [
      { kind },
      stored.signed.find((row) => row.kind === kind)?.count ?? 0,
    ]),
  );
  readings.add('jobs', 'Jobs in the queue.', by('state', Object.entries(jobs)));
  readings.add('jobs_oldest_queued_seconds', 'The longest wait of a due job.', oldestQueuedSeconds);
  if (stored.retentionRanAt) {
    const seconds = stored.retentionRanAt.getTime() / 1000;
    readings.add('retention_last_run_timestamp_seconds', 'When retention last finished.', seconds);
  }
}

function expiryMsOf(pem: string): number {
  return Date.parse(new X509Certificate(pem).validTo);
}

export async function readCertificates(
  readings: Readings,
  { config, authority }: Services,
  stored: StoredFigures | undefined,
): Promise<void> {
  // A broker that is run apart may keep its certificate to itself.
  const brokerExpiryMs = await readFile(pkiFiles(config.pkiDir).brokerCert, 'utf8')
    .then(expiryMsOf)
    .catch(() => undefined);
  const expiriesMs = {
    authority: expiryMsOf(authority.caPem),
    broker: brokerExpiryMs,
    device: stored?.firstDeviceExpiry?.getTime(),
  };
  readings.add(
    'certificate_expiry_timestamp_seconds',
    'When a certificate ends. For devices, the first to end.',
    Object.entries(expiriesMs).flatMap(([certificate, ms]): Sample[] =>
      ms === undefined ? [] : [[{ certificate }, ms / 1000]],
    ),
  );
}
