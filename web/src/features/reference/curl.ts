import { type OpenApiDocument, type Operation, resolve, type Schema } from './openapi.ts';

function placeholder(name: string): string {
  return name.replace(/([a-z])([A-Z])/g, '$1_$2').toUpperCase();
}

/** The least that a schema requires, with capitals where the reader must fill something in. */
function exampleOf(document: OpenApiDocument, reference: Schema, name: string): unknown {
  const schema = resolve(document, reference);
  if (schema.oneOf?.[0]) return exampleOf(document, schema.oneOf[0], name);
  if (schema.const !== undefined) return schema.const;
  if (schema.enum) return schema.enum[0];
  if (schema.items) return [exampleOf(document, schema.items, name)];
  if (schema.properties) {
    const fields = Object.entries(schema.properties);
    const required = fields.filter(([key]) => schema.required?.includes(key));
    const shown = required.length > 0 ? required : fields.slice(0, 1);
    return Object.fromEntries(shown.map(([key, field]) => [key, exampleOf(document, field, key)]));
  }
  if (schema.format === 'date-time') return `2027-0${name === 'to' ? 2 : 1}-01T00:00:00Z`;
  if (schema.type === 'integer' || schema.type === 'number') {
    return Math.max(schema.minimum ?? 0, 1);
  }
  return schema.type === 'boolean' ? true : placeholder(name);
}

export function curlExample(
  document: OpenApiDocument,
  operation: Operation,
  baseUrl: string,
): string {
  const path = operation.path.replace(/\{(\w+)\}/g, (_, name: string) => placeholder(name));
  const query = (operation.parameters ?? [])
    .filter((parameter) => parameter.in === 'query' && parameter.required)
    .map(({ name, schema }) => `${name}=${String(exampleOf(document, schema ?? {}, name))}`)
    .join('&');

  const method = operation.method === 'GET' ? '' : `-X ${operation.method} `;
  const lines = [`curl ${method}'${baseUrl}${path}${query && `?${query}`}'`];
  if (operation['x-roles']) lines.push('-H "Authorization: Bearer $SUBLET_TOKEN"');

  const [body] = Object.entries(operation.requestBody?.content ?? {});
  if (body) {
    const [type, { schema = {} }] = body;
    lines.push(
      `-H 'Content-Type: ${type}'`,
      type === 'application/json'
        ? `-d '${JSON.stringify(exampleOf(document, schema, 'body'))}'`
        : '--data-binary @FILE',
    );
  }
  return lines.join(' \\\n  ');
}
