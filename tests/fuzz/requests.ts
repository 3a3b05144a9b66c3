import type { Dice } from './dice.ts';
import { type Input, isRecord, type Operation } from './document.ts';
import * as hostile from './hostile.ts';
import { type Source, valueFor } from './values.ts';

export interface RawRequest {
  method: string;
  path: string;
  headers: Record<string, string>;
  body: Buffer;
}

const anyHostile = (dice: Dice): unknown => dice.pick<unknown>(dice.pick(hostile.ANY_VALUE));

/** A copy with one part replaced, dropped, repeated or added. */
function damage(value: unknown, dice: Dice): unknown {
  if (Array.isArray(value) && value.length > 0 && dice.chance(0.9)) {
    const index = dice.below(value.length);
    if (dice.chance(0.2)) return Array<unknown>(dice.pick([2, 1001])).fill(value[index]);
    return value.with(index, damage(value[index], dice));
  }
  if (isRecord(value) && dice.chance(0.95)) {
    const keys = Object.keys(value);
    const key = dice.pick(keys.length > 0 && dice.chance(0.95) ? keys : hostile.TEXTS);
    return { ...value, [key]: dice.chance(0.1) ? undefined : damage(value[key], dice) };
  }
  const isExtended = typeof value === 'string' && dice.chance(0.2);
  return isExtended ? value + dice.pick(hostile.TEXTS) : anyHostile(dice);
}

function damageFile(file: Buffer, dice: Dice): Buffer {
  // Headers and lengths are near the start.
  const at = dice.below(dice.chance(0.5) ? Math.min(file.length, 64) : file.length);
  if (dice.chance(0.2)) return file.subarray(0, at);
  const patch = dice.chance(0.5)
    ? Buffer.from(dice.pick(hostile.TEXTS))
    : Buffer.alloc(dice.pick([1, 4]), dice.pick([0, 0x7f, 0x80, 0xff]));
  const restAt = dice.chance(0.7) ? at + patch.length : at;
  return Buffer.concat([file.subarray(0, at), patch, file.subarray(restAt)]);
}

/** A cursor that the list gave out, or one that is encoded alike and holds something else. */
function cursorFor({ id }: Operation, { dice, known, spice }: Source): string | undefined {
  const real = known.text(`cursor of ${id}`, dice, () => true);
  if (!dice.chance(spice)) return dice.chance(0.3) ? real : undefined;
  const key: unknown = real && JSON.parse(Buffer.from(real, 'base64url').toString());
  return Buffer.from(JSON.stringify(damage(key, dice))).toString('base64url');
}

function generate(operation: Operation, source: Source): Input {
  const params: Input['params'] = {};
  for (const [name, schema] of Object.entries(operation.params.properties ?? {})) {
    // The id in /tenants/{id} is a tenant's.
    const collection = operation.path.split(`/{${name}}`)[0]?.split('/').at(-1) ?? name;
    const calmer = { ...source, spice: source.spice / 4 };
    params[name] = valueFor(schema, name === 'id' ? collection : name, calmer);
  }
  const query = valueFor(operation.query, '', source) as Input['query'];
  if (operation.query.properties?.cursor) query.cursor = cursorFor(operation, source);
  return { params, query, body: operation.body && valueFor(operation.body, '', source) };
}

/** An accepted request with some fields made anew, which keeps what no schema can say. */
function blend(example: unknown, fresh: unknown, share: number, dice: Dice): unknown {
  if (!isRecord(example) || !isRecord(fresh)) return dice.chance(share) ? fresh : example;
  const blended = Object.entries(fresh).map(([key, value]) => [
    key,
    blend(example[key], value, share, dice),
  ]);
  return { ...example, ...Object.fromEntries(blended) };
}

function inputFor(operation: Operation, source: Source): Input {
  const { dice, known } = source;
  const fresh = generate(operation, source);
  const example = known.example(operation.id, dice);
  if (operation.upload) {
    return { ...fresh, body: Buffer.isBuffer(example?.body) ? example.body : Buffer.alloc(0) };
  }
  const share = dice.pick(source.spice > 0 ? [0.1, 0.4] : [0, 0.1, 0.3]);
  return example && operation.body && dice.chance(0.6)
    ? (blend(example, fresh, share, dice) as Input)
    : fresh;
}

function encode(operation: Operation, { params, query, body }: Input): RawRequest {
  const escape = (value: unknown) =>
    encodeURIComponent(
      (typeof value === 'string' ? value : JSON.stringify(value ?? null)).toWellFormed(),
    );
  // An empty segment would make it a request for another route.
  const path = operation.path.replaceAll(
    /\{(\w+)\}/g,
    (_, name: string) => escape(params[name]) || '%20',
  );
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    values === undefined ? [] : [values].flat().map((value) => `${escape(name)}=${escape(value)}`),
  );
  return {
    method: operation.method,
    path: `${path}?${pairs.join('&')}`,
    headers: { 'content-type': operation.upload ?? 'application/json' },
    body: Buffer.isBuffer(body)
      ? body
      : Buffer.from(body === undefined ? '' : JSON.stringify(body)),
  };
}

export function validRequest(operation: Operation, source: Source): RawRequest {
  return encode(operation, inputFor(operation, source));
}

/** An otherwise valid request with one fault in a value. */
export function damagedRequest(operation: Operation, source: Source): RawRequest {
  const { dice } = source;
  const input = inputFor(operation, source);
  if (Buffer.isBuffer(input.body) && dice.chance(0.8)) {
    input.body = damageFile(input.body, dice);
  } else if (operation.body && dice.chance(0.85)) {
    input.body = damage(input.body, dice);
  } else {
    const declared = (['params', 'query'] as const).flatMap((place) =>
      Object.keys(operation[place].properties ?? {}).map((name) => ({ place, name })),
    );
    const { place, name } = dice.pick(
      declared.length > 0 ? declared : [{ place: 'query', name: 'a' } as const],
    );
    input[place] = { ...input[place], [name]: damage(input[place][name], dice) };
  }
  return encode(operation, input);
}

/** An otherwise valid request with one fault in how it is sent. */
export function garbledRequest(operation: Operation, source: Source): RawRequest {
  const { dice } = source;
  const request = validRequest(operation, source);
  const escape = dice.pick(hostile.RAW_ESCAPES);
  const garblings: Partial<RawRequest>[] = [
    { headers: { ...request.headers, ...dice.pick(hostile.HEADERS) } },
    { body: Buffer.from(dice.pick(hostile.RAW_BODIES)) },
    { body: dice.chance(0.5) ? Buffer.alloc(0) : damageFile(request.body, dice) },
    { path: dice.chance(0.5) ? request.path + escape : request.path.replace('?', `${escape}?`) },
  ];
  return { ...request, ...dice.pick(garblings) };
}
