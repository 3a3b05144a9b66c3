import { expect, test } from 'vitest';
import { curlExample } from './curl.ts';
import { groupOperations, typeName } from './openapi.ts';

const body = {
  properties: { tier: { $ref: '#/components/schemas/Tier' }, since: { type: 'string' } },
  required: ['tier'],
};
const document = {
  components: { schemas: { Tier: { type: 'string', enum: ['spot', 'standard'] } } },
  paths: {
    '/tasks/{taskId}': {
      patch: {
        tags: ['Tasks'],
        'x-roles': ['operator'],
        requestBody: { content: { 'application/json': { schema: body } } },
      },
    },
    '/health': { get: { tags: ['System'] } },
  },
};

function exampleFor(search) {
  const [[, [operation]]] = groupOperations(document, search);
  return curlExample(document, operation, 'http://localhost/api/v1');
}

test('an example carries a token, and the required fields alone', () => {
  expect(exampleFor('PATCH task').split(' \\\n  ')).toEqual([
    "curl -X PATCH 'http://localhost/api/v1/tasks/TASK_ID'",
    '-H "Authorization: Bearer $SUBLET_TOKEN"',
    "-H 'Content-Type: application/json'",
    `-d '{"tier":"spot"}'`,
  ]);
});

test('a public route needs no token', () => {
  expect(exampleFor('health')).toBe("curl 'http://localhost/api/v1/health'");
});

test('types are named through references', () => {
  const schema = { anyOf: [{ type: 'array', items: body.properties.tier }, { type: 'null' }] };
  expect(typeName(document, schema)).toBe('array of string or null');
});
