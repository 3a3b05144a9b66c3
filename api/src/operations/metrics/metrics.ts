import { timingSafeEqual } from 'node:crypto';
import { roleMay } from '@sublet/schemas/permissions';
import { type Request, type Response, Router } from 'express';
import { collectDefaultMetrics, Counter, Histogram, Registry } from 'prom-client';
import { authenticate } from '../../access/authenticate.ts';
import { hashSecret } from '../../access/secrets.ts';
import type { Ingest } from '../../metering/ingest/ingest.ts';
import { Problem } from '../../platform/http/problem.ts';
import { noteRequest, type ServedRequest } from '../../platform/http/request-log.ts';
import type { Services } from '../../platform/services.ts';
import { readCertificates, readIngest, Readings, readProcess, readStored } from './readings.ts';
import { cacheStoredFigures } from './stored-figures.ts';

const LATENCY_BUCKETS_SECONDS = [0.01, 0.05, 0.1, 0.2, 0.5, 1, 5];
const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];

let processRegistry: Registry | undefined;

/** Once for the process, since its observers cannot be stopped. */
function processMetrics(): Registry {
  if (!processRegistry) {
    processRegistry = new Registry();
    collectDefaultMetrics({ register: processRegistry, eventLoopMonitoringPrecision: 20 });
  }
  return processRegistry;
}

function createHttpMetrics() {
  const registry = new Registry();
  const requests = new Counter({
    name: 'sublet_http_requests_total',
    help: 'Requests that have ended.',
    labelNames: ['method', 'route', 'status'],
    registers: [registry],
  });
  const latency = new Histogram({
    name: 'sublet_http_request_duration_seconds',
    help: 'From the start of a request to the end of its answer.',
    labelNames: ['method', 'route'],
    buckets: LATENCY_BUCKETS_SECONDS,
    registers: [registry],
  });

  function observe({ route, status, seconds, ...served }: ServedRequest): void {
    const method = METHODS.includes(served.method) ? served.method : 'other';
    requests.inc({ method, route, status });
    if (seconds !== undefined) latency.observe({ method, route }, seconds);
  }
  return { registry, observe };
}

/** The scrape token needs no database, so it alone works through an outage. */
async function admit(request: Request, response: Response, services: Services): Promise<void> {
  const { metricsToken } = services.config;
  const bearer = /^Bearer +(\S+)$/i.exec(request.get('authorization') ?? '')?.[1] ?? '';
  if (metricsToken && timingSafeEqual(hashSecret(bearer), hashSecret(metricsToken))) return;

  const refusal = services.health.refusal();
  if (refusal) throw new Problem(503, refusal);
  const actor = await authenticate(request, services);
  noteRequest(response, { actor });
  if (!actor) throw new Problem(401, 'Send SUBLET_METRICS_TOKEN or an API token as the bearer.');
  if (!roleMay(actor.role, 'metrics.read')) {
    throw new Problem(403, `The ${actor.role} role lacks the permission metrics.read.`);
  }
}

export function createMetrics(services: Services, currentIngest: () => Ingest | undefined) {
  const http = createHttpMetrics();
  const lasting = [processMetrics(), http.registry];
  const storedFigures = cacheStoredFigures(services);

  async function scrape(): Promise<string> {
    const readings = new Readings();
    const stored = await storedFigures();
    const ingest = currentIngest();
    readProcess(readings, services);
    if (ingest) readIngest(readings, ingest);
    if (stored) readStored(readings, stored);
    await readCertificates(readings, services, stored);
    return Registry.merge([...lasting, readings.registry]).metrics();
  }

  const router = Router().get('/metrics', async (request, response) => {
    noteRequest(response, { route: '/metrics' });
    await admit(request, response, services);
    noteRequest(response, { isRoutine: true });
    const text = await scrape();
    response.set({ 'Content-Type': http.registry.contentType, 'Cache-Control': 'no-store' });
    response.end(text);
  });
  return { router, observe: http.observe };
}
