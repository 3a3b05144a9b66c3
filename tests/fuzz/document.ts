/** The part of JSON Schema that the API's document uses. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  default?: unknown;
  anyOf?: Schema[];
  oneOf?: Schema[];
  allOf?: Schema[];
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  propertyNames?: Schema;
  additionalProperties?: Schema | boolean;
}

interface Described {
  operationId: string;
  'x-roles'?: string[];
  parameters?: { in: string; name: string; required?: boolean; schema: Schema }[];
  requestBody?: { content: Record<string, { schema: Schema }> };
}

export interface ApiDocument {
  paths: Record<string, Record<string, Described>>;
  components: { schemas: Record<string, Schema> };
}

export interface Operation {
  id: string;
  method: string;
  path: string;
  /** `undefined` when it is public. */
  roles: string[] | undefined;
  params: Schema;
  query: Schema;
  body: Schema | undefined;
  /** The content type of a body that is a file. */
  upload: string | undefined;
}

/** What a request says, before it is encoded. */
export interface Input {
  params: Record<string, unknown>;
  query: Record<string, unknown>;
  body: unknown;
}

function parametersIn(place: string, { parameters = [] }: Described): Schema {
  const here = parameters.filter((parameter) => parameter.in === place);
  return {
    type: 'object',
    properties: Object.fromEntries(here.map(({ name, schema }) => [name, schema])),
    required: here.filter(({ required }) => required).map(({ name }) => name),
  };
}

export function operationsIn({ paths }: ApiDocument): Operation[] {
  return Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => {
      const { 'application/json': json, ...files } = described.requestBody?.content ?? {};
      return {
        id: described.operationId,
        method: method.toUpperCase(),
        path,
        roles: described['x-roles'],
        params: parametersIn('path', described),
        query: parametersIn('query', described),
        body: json?.schema,
        upload: Object.keys(files)[0],
      };
    }),
  );
}

export function resolve(schema: Schema, { components }: ApiDocument): Schema {
  if (schema.$ref === undefined) return schema;
  const found = components.schemas[schema.$ref.replace('#/components/schemas/', '')];
  if (!found) throw new Error(`The document lacks ${schema.$ref}`);
  return found;
}

export function countFields(given: Schema | undefined, document: ApiDocument): number {
  if (given === undefined) return 0;
  const { properties = {}, anyOf = [], oneOf = [], allOf = [], items } = resolve(given, document);
  const parts = [...Object.values(properties), ...anyOf, ...oneOf, ...allOf, items];
  const inner = parts.reduce((sum, part) => sum + countFields(part, document), 0);
  return Object.keys(properties).length + inner;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  const isObject = typeof value === 'object' && value !== null;
  return isObject && !Array.isArray(value) && !Buffer.isBuffer(value);
}
