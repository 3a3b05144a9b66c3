import { STATUS_CODES } from 'node:http';
import { problem } from '@sublet/schemas/http/common';
import { rolesByPermission } from '@sublet/schemas/permissions';
import {
  createDocument,
  type ZodOpenApiContentObject,
  type ZodOpenApiOperationObject,
  type ZodOpenApiPathsObject,
} from 'zod-openapi';
import { type Route, successStatus } from './route.ts';

export const API_PREFIX = '/api/v1';

function contentOf(json: Route['body'], otherType?: string): ZodOpenApiContentObject | undefined {
  if (json) return { 'application/json': { schema: json } };
  if (otherType) return { [otherType]: { schema: { type: 'string', format: 'binary' } } };
  return undefined;
}

function describe(route: Route): ZodOpenApiOperationObject {
  const status = successStatus(route);
  const requestContent = contentOf(route.body, route.upload?.contentType);
  return {
    operationId: route.name,
    tags: [route.tag],
    summary: route.summary,
    description: route.description,
    'x-permission': route.permission,
    ...(route.permission === 'public'
      ? { security: [] }
      : { 'x-roles': rolesByPermission[route.permission] }),
    requestParams: {
      ...(route.params && { path: route.params }),
      ...(route.query && { query: route.query }),
    },
    requestBody: requestContent && { required: true, content: requestContent },
    responses: {
      [status]: {
        description: STATUS_CODES[status],
        content: contentOf(route.answer, route.streams),
      },
      default: {
        description: 'A refusal or a failure',
        content: { 'application/problem+json': { schema: problem } },
      },
    },
  };
}

export function describeApi(routes: Route[]) {
  const paths: ZodOpenApiPathsObject = {};
  for (const route of routes) {
    paths[route.path] = { ...paths[route.path], [route.method]: describe(route) };
  }

  return createDocument({
    openapi: '3.1.0',
    info: {
      title: 'Sublet API',
      version: '1',
      description:
        'Times are RFC 3339. Tick totals and money are decimal strings. Lists are paged by ' +
        'cursor. Errors are RFC 9457 problems.',
    },
    servers: [{ url: API_PREFIX }],
    security: [{ token: [] }, { session: [] }],
    components: {
      securitySchemes: {
        token: { type: 'http', scheme: 'bearer' },
        session: {
          type: 'apiKey',
          in: 'cookie',
          name: 'sublet_session',
          description: 'Set by signing in. On a port such as 8080 its name is sublet_session_8080.',
        },
      },
    },
    paths,
  });
}
