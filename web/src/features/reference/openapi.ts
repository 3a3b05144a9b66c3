/** The parts of OpenAPI 3.1 that the reference shows. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  format?: string;
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  enum?: unknown[];
  const?: unknown;
  default?: unknown;
  minimum?: number;
  maximum?: number;
  minLength?: number;
  maxLength?: number;
  maxItems?: number;
}

export type Content = Record<string, { schema?: Schema }>;

export interface Parameter {
  name: string;
  in: string;
  required?: boolean;
  description?: string;
  schema?: Schema;
}

interface OperationObject {
  operationId: string;
  tags?: string[];
  summary?: string;
  description?: string;
  'x-roles'?: string[];
  parameters?: Parameter[];
  requestBody?: { content: Content };
  responses: Record<string, { description?: string; content?: Content }>;
}

export interface Operation extends OperationObject {
  method: string;
  path: string;
}

export interface OpenApiDocument {
  info: { title: string; description?: string };
  paths: Record<string, Record<string, OperationObject>>;
  components?: { schemas?: Record<string, Schema> };
}

/** Operations under their tags, keeping those that mention every word searched for. */
export function groupOperations(document: OpenApiDocument, search = ''): [string, Operation[]][] {
  const words = search.toLowerCase().split(/\s+/);
  const groups = new Map<string, Operation[]>();

  for (const [path, methods] of Object.entries(document.paths)) {
    for (const [method, operation] of Object.entries(methods)) {
      const tag = operation.tags?.[0] ?? 'Other';
      const text = [tag, method, path, operation.summary, operation.operationId]
        .join(' ')
        .toLowerCase();
      if (!words.every((word) => text.includes(word))) continue;
      groups.set(tag, [
        ...(groups.get(tag) ?? []),
        { ...operation, method: method.toUpperCase(), path },
      ]);
    }
  }
  return [...groups];
}

/** Follows a reference, and folds "this or null" into one schema. */
export function resolve(
  document: OpenApiDocument,
  schema: Schema,
): Schema & { nullable?: boolean } {
  const { $ref, anyOf, oneOf, ...own } = schema;
  if ($ref) {
    const target = document.components?.schemas?.[$ref.split('/').at(-1) ?? ''] ?? {};
    return { ...resolve(document, target), ...own };
  }

  const [only, ...others] = (anyOf ?? oneOf ?? []).filter(({ type }) => type !== 'null');
  if (only && others.length === 0) return { ...resolve(document, only), ...own, nullable: true };
  return schema;
}

export function typeName(document: OpenApiDocument, reference: Schema): string {
  const schema = resolve(document, reference);
  const choices = (schema.anyOf ?? schema.oneOf)?.map((choice) => typeName(document, choice));
  const name = schema.items
    ? `array of ${typeName(document, schema.items)}`
    : (choices ?? [schema.format ?? schema.type ?? 'any'].flat()).join(' or ');
  return schema.nullable ? `${name} or null` : name;
}

export function limitsOf(schema: Schema): string[] {
  // Every integer is given the safe range, which tells a reader nothing.
  const isStated = (limit?: number) =>
    limit !== undefined && Math.abs(limit) < Number.MAX_SAFE_INTEGER;
  const values = schema.enum ?? schema.items?.enum;
  return [
    schema.const !== undefined && `Exactly ${JSON.stringify(schema.const)}.`,
    values && `One of: ${values.join(', ')}.`,
    isStated(schema.minimum) && `At least ${String(schema.minimum)}.`,
    isStated(schema.maximum) && `At most ${String(schema.maximum)}.`,
    isStated(schema.maxLength) && `Up to ${String(schema.maxLength)} characters.`,
    isStated(schema.maxItems) && `Up to ${String(schema.maxItems)} items.`,
    schema.default !== undefined && `Default: ${JSON.stringify(schema.default)}.`,
  ].filter((limit) => typeof limit === 'string');
}
