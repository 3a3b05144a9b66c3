import { DAY_MS } from '@sublet/schemas/durations';
import fc from 'fast-check';
import type { Dice } from './dice.ts';
import { type ApiDocument, resolve, type Schema } from './document.ts';
import * as hostile from './hostile.ts';
import type { Knowledge } from './knowledge.ts';

export interface Source {
  document: ApiDocument;
  dice: Dice;
  known: Knowledge;
  urls: string[];
  /** How often a value is the nastiest that its schema allows. */
  spice: number;
  /** How often an optional field is given. */
  fullness: number;
}

const ORDINARY = [
  '1',
  '2',
  '10',
  '0.01',
  '1000',
  '2025-01',
  '2025-02',
  '2025-03',
  'a@example.test',
];
const FORMATS: Record<string, RegExp> = {
  uuid: /^[0-9a-f-]{36}$/,
  date: /^\d{4}-\d\d-\d\d$/,
  'date-time': /^\d{4}-\d\d-\d\dT/,
};

function fits(text: string, { minLength = 0, maxLength = Infinity, pattern, format }: Schema) {
  if (text.length < minLength || text.length > maxLength) return false;
  return new RegExp(pattern ?? '').test(text) && (FORMATS[format ?? '']?.test(text) ?? true);
}

function nastyTexts({ format, pattern, maxLength = 2000 }: Schema): string[] {
  if (format === 'date-time') return hostile.INSTANTS;
  if (format === 'date') return hostile.DATES;
  if (pattern !== undefined) return [...hostile.PATTERN_EDGES, ...hostile.TEXTS];
  return [...hostile.TEXTS, 'W'.repeat(maxLength), '漢'.repeat(maxLength)];
}

function freshText(schema: Schema, name: string, { dice }: Source): string {
  if (schema.format === 'uuid') return `00000000-0000-4000-8000-${dice.hex(6)}`;
  if (schema.format?.startsWith('date')) {
    const today = Math.floor(Date.now() / DAY_MS);
    const days = name === 'from' ? -dice.below(40) : dice.pick([0, 0, 1, 30, -1, -30]);
    const instant = new Date((today + days) * DAY_MS).toISOString();
    return schema.format === 'date' ? instant.slice(0, 10) : instant;
  }
  const word = `w${dice.hex(4)}`;
  const month = new Date(Date.now() + dice.pick([-31, 0, 31, 62]) * DAY_MS).toISOString();
  const ordinary = [
    word,
    `${word}@example.test`,
    ...dice.shuffle([...ORDINARY, month.slice(0, 7)]),
  ];
  const found = ordinary.find((text) => fits(text, schema));
  if (found !== undefined) return found;
  if (schema.pattern === undefined) {
    return word.padEnd(schema.minLength ?? 0, 'w').slice(0, schema.maxLength);
  }

  const matching = fc.stringMatching(new RegExp(schema.pattern));
  return fc.sample(matching, { seed: dice.below(2 ** 31), numRuns: 1 }).join('');
}

function textFor(schema: Schema, name: string, source: Source): string {
  const { dice, known, spice } = source;
  if (/url$/i.test(name)) {
    return dice.pick(source.urls.slice(0, dice.chance(spice) ? undefined : 4));
  }
  if (name === 'timeZone') return dice.pick(hostile.TIME_ZONES);

  const suits = (text: string) => fits(text, schema);
  const nasty = dice.chance(spice) ? nastyTexts(schema).filter(suits) : [];
  if (nasty.length > 0) return dice.pick(nasty);
  // A body's `id` names something new.
  const isReal = name !== 'id' && !schema.format?.startsWith('date') && dice.chance(0.9);
  return (isReal ? known.text(name, dice, suits) : undefined) ?? freshText(schema, name, source);
}

function numberFor(schema: Schema, { dice, spice }: Source): number {
  const { minimum = -Infinity, maximum = Infinity } = schema;
  const isNasty = dice.chance(spice);
  const usual = typeof schema.default === 'number' ? [schema.default] : [];
  const candidates = isNasty ? [minimum, maximum, ...hostile.NUMBERS] : [...usual, 1, 2, 100, 4096];
  const isAllowed = schema.type === 'integer' ? Number.isInteger : Number.isFinite;
  const clamped = candidates.map((number) => Math.min(Math.max(number, minimum), maximum));
  return dice.pick(clamped.filter((number) => isAllowed(number)));
}

function objectFor(schema: Schema, name: string, source: Source): Record<string, unknown> {
  const { properties = {}, required = [], additionalProperties, propertyNames } = schema;
  const entries = Object.entries(properties)
    .filter(([key]) => required.includes(key) || source.dice.chance(source.fullness))
    // In `devices: { ids }`, the ids are devices'.
    .map(([key, inner]) => [key, valueFor(inner, key === 'ids' ? name : key, source)]);

  if (typeof additionalProperties === 'object') {
    const key = valueFor(propertyNames ?? { type: 'string' }, 'tier', source);
    entries.push([key, valueFor(additionalProperties, name, source)]);
  }
  return Object.fromEntries(entries) as Record<string, unknown>;
}

/** A value that the schema allows. `name` says which of the known values would suit. */
export function valueFor(given: Schema, name: string, source: Source): unknown {
  const { dice } = source;
  const schema = resolve(given, source.document);
  if ('const' in schema) return schema.const;
  if (schema.enum) return dice.pick(schema.enum);
  const choices = schema.anyOf ?? schema.oneOf;
  if (choices) return valueFor(dice.pick(choices), name, source);
  if (schema.allOf) {
    return Object.assign({}, ...schema.allOf.map((part) => valueFor(part, name, source)));
  }

  switch (dice.pick([schema.type].flat())) {
    case 'string':
      return textFor(schema, name, source);
    case 'integer':
    case 'number':
      return numberFor(schema, source);
    case 'boolean':
      return dice.chance(0.5);
    case 'object':
      return objectFor(schema, name, source);
    case 'array': {
      const { minItems = 0, maxItems = Infinity, items = {} } = schema;
      const length = Math.min(Math.max(dice.pick([0, 1, 1, 1, 2, 3]), minItems), maxItems);
      return Array.from({ length }, () => valueFor(items, name, source));
    }
    default:
      return null;
  }
}
