import { roleMay } from '@sublet/schemas/permissions';
import express, { type Request, type RequestHandler, type Response, Router } from 'express';
import type { Services } from '../services.ts';
import type { Actor, Authenticate } from './actor.ts';
import { API_PREFIX } from './openapi.ts';
import { parseInput, Problem } from './problem.ts';
import { noteRequest } from './request-log.ts';
import { type Route, successStatus } from './route.ts';

const JSON_LIMIT_BYTES = 1024 * 1024;

const jsonParser = express.json({ limit: JSON_LIMIT_BYTES });

function runParser(parser: RequestHandler, request: Request, response: Response): Promise<void> {
  return new Promise((resolve, reject) => {
    void parser(request, response, (error?: unknown) => {
      if (error instanceof Error) reject(error);
      else resolve();
    });
  });
}

async function readBody(route: Route, request: Request, response: Response) {
  if (route.upload) {
    // Browsers and spreadsheets label the same file in many ways, so its content decides.
    const { limitBytes, overLimit } = route.upload;
    const rawParser = express.raw({ type: () => true, limit: limitBytes });
    await runParser(rawParser, request, response).catch((error: unknown) => {
      throw overLimit && error instanceof Error && 'limit' in error ? overLimit() : error;
    });
    return { upload: Buffer.isBuffer(request.body) ? request.body : Buffer.alloc(0) };
  }
  if (!route.body) return {};

  const isEmpty = request.get('content-length') === '0';
  if (!isEmpty && request.is('json') === false) {
    throw new Problem(415, 'Send the body as JSON, with Content-Type: application/json.');
  }
  await runParser(jsonParser, request, response);
  return { body: parseInput(route.body, request.body ?? {}) };
}

export function createRouter(routes: Route[], services: Services, authenticate: Authenticate) {
  async function admit(
    route: Route,
    request: Request,
    response: Response,
  ): Promise<Actor | undefined> {
    const refusal = route.answersInOutage ? undefined : services.health.refusal();
    if (refusal) throw new Problem(503, `${refusal} Try again shortly.`);
    if (route.permission === 'public') return undefined;

    const actor = await authenticate(request, services);
    noteRequest(response, { actor });
    if (!actor) throw new Problem(401, 'Sign in, or send a valid API token.');
    if (!roleMay(actor.role, route.permission)) {
      throw new Problem(403, `The ${actor.role} role lacks the permission ${route.permission}.`);
    }
    return actor;
  }

  async function serve(route: Route, request: Request, response: Response): Promise<void> {
    noteRequest(response, { route: API_PREFIX + route.path });
    // Before the body, so that a stranger cannot make the server read one.
    const actor = await admit(route, request, response);
    const params = route.params && parseInput(route.params, request.params);
    const query = route.query && parseInput(route.query, request.query);
    const { body, upload = Buffer.alloc(0) } = await readBody(route, request, response);

    response.status(successStatus(route));
    const answer = await route.handle({
      actor,
      params,
      query,
      body,
      upload,
      db: services.db,
      now: new Date(),
      services,
      request,
      response,
    });

    if (route.answer) response.json(answer);
    else if (!route.streams) response.end();
  }

  const router = Router();
  router.use((_request, response, next) => {
    response.set('Cache-Control', 'no-store');
    next();
  });
  // Literal paths go first, so that /devices/export is not read as a device's id.
  const hasParameter = (route: Route) => Number(route.path.includes('{'));
  for (const route of routes.toSorted((a, b) => hasParameter(a) - hasParameter(b))) {
    const expressPath = route.path.replaceAll(/\{(\w+)\}/g, ':$1');
    router[route.method](expressPath, (request, response) => serve(route, request, response));
  }
  router.use((request) => {
    throw new Problem(
      404,
      `There is no route ${request.method} ${request.baseUrl}${request.path}.`,
    );
  });
  return router;
}
