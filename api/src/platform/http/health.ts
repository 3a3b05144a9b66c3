import { Router } from 'express';
import type { Health } from '../health.ts';
import { noteRequest } from './request-log.ts';

export function healthRouter(health: Health): Router {
  const router = Router();

  router.get('/healthz', (_request, response) => {
    noteRequest(response, { route: '/healthz', isRoutine: true });
    response.json({ alive: true });
  });

  router.get('/readyz', (_request, response) => {
    noteRequest(response, { route: '/readyz', isRoutine: true });
    const readiness = health.readiness();
    response.status(readiness.ready ? 200 : 503).json(readiness);
  });

  return router;
}
