import { join } from 'node:path';
import compression from 'compression';
import express, { type Express, type RequestHandler, Router } from 'express';
import helmet from 'helmet';
import type { Config } from '../config.ts';
import { API_PREFIX } from './openapi.ts';
import { Problem } from './problem.ts';
import { noteRequest } from './request-log.ts';

const DASHBOARD_DIR = join(import.meta.dirname, '../../../../web/dist');

function securityHeaders(config: Config): RequestHandler {
  const usesTls = config.publicUrl.startsWith('https:');
  return helmet({
    strictTransportSecurity: usesTls,
    xFrameOptions: { action: 'deny' },
    contentSecurityPolicy: {
      useDefaults: false,
      directives: {
        defaultSrc: ["'self'"],
        // The component library sets its theme through style elements.
        styleSrc: ["'self'", "'unsafe-inline'"],
        imgSrc: ["'self'", 'data:'],
        objectSrc: ["'none'"],
        baseUri: ["'none'"],
        formAction: ["'self'"],
        frameAncestors: ["'none'"],
      },
    },
  });
}

function dashboard(): Router {
  const router = Router();
  router.use((_request, response, next) => {
    noteRequest(response, { route: 'dashboard', isRoutine: true });
    next();
  });
  router.use(
    '/assets',
    express.static(join(DASHBOARD_DIR, 'assets'), { immutable: true, maxAge: '1y' }),
    () => {
      throw new Problem(404, 'There is no such file.');
    },
  );
  router.use(express.static(DASHBOARD_DIR, { index: false }));
  router.get('/{*page}', (_request, response, next) => {
    const headers = { 'Cache-Control': 'no-cache' };
    response.sendFile('index.html', { root: DASHBOARD_DIR, headers }, (error?: Error) => {
      if (error) next(new Problem(404, 'The dashboard is not built. Run: npm run build'));
    });
  });
  return router;
}

/** Every process answers probes and scrapes; only one that is given `api` serves anything else. */
export function createApp(
  config: Config,
  inEveryRole: RequestHandler[],
  api: Router | undefined,
): Express {
  const app = express();
  app.set('trust proxy', config.trustedProxies);
  app.set('etag', false);
  app.use(securityHeaders(config), ...inEveryRole);
  if (api) {
    app.use(compression());
    app.use(API_PREFIX, api);
    app.use(dashboard());
  }
  return app;
}
