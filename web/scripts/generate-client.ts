import { writeFile } from 'node:fs/promises';
import { openApiDocument } from '@sublet/api/routes';
import openapiTypeScript, { astToString, COMMENT_HEADER } from 'openapi-typescript';

const types = await openapiTypeScript(JSON.stringify(openApiDocument()), {
  // A request may leave out a field that has a default.
  defaultNonNullable: false,
});
await writeFile(
  new URL('../src/api/generated.ts', import.meta.url),
  COMMENT_HEADER + astToString(types),
);
