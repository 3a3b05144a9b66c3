import { Router } from 'express';

export type Checks = Record<string, () => boolean | Promise<boolean>>;

export function healthRouter(checks: Checks): Router {
  const router = Router();

  router.get('/healthz', (_request, response) => {
    response.json({ alive: true });
  });

  router.get('/readyz', async (_request, response) => {
    const results: Record<string, boolean> = {};
    for (const [name, check] of Object.entries(checks)) {
      results[name] = await Promise.resolve(check()).catch(() => false);
    }
    const ready = Object.values(results).every(Boolean);
    response.status(ready ? 200 : 503).json({ ready, checks: results });
  });

  return router;
}
