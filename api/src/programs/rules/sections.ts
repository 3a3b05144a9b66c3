import { type FunctionBody, readFunctionBody } from './functions.ts';
import { OPCODE, readInstruction } from './instructions.ts';
import { NEEDS_SECTION } from './needs.ts';
import { Reader, type ValueType } from './reader.ts';
import { damaged, refusedFeature, withinLimit } from './refusals.ts';

const HEADER_BYTES = 8;
const PAGE_BYTES = 64 * 1024;
const FUNCTION_TYPE = 0x60;
const FUNCTION_REFERENCE = 0x70;

const SECTION = {
  custom: 0,
  types: 1,
  imports: 2,
  functions: 3,
  tables: 4,
  memories: 5,
  globals: 6,
  exports: 7,
  elements: 9,
  code: 10,
  data: 11,
  tags: 13,
};
const KINDS = ['function', 'table', 'memory', 'global'] as const;

export interface Signature {
  parameters: ValueType[];
  results: ValueType[];
}

export interface Import {
  module: string;
  name: string;
  kind: (typeof KINDS)[number];
  /** Of a function. */
  typeIndex?: number;
}

export type ModuleParts = ReturnType<typeof readSections>;

function readSignature(reader: Reader): Signature {
  if (reader.byte() !== FUNCTION_TYPE) throw refusedFeature('garbage collection');
  return {
    parameters: reader.list('parameters in a function', () => reader.valueType()),
    results: reader.list('results in a function', () => reader.valueType()),
  };
}

function readInitialSize(reader: Reader): number {
  const flags = reader.byte();
  if (flags & 0b100) throw refusedFeature('memory64');
  if (flags & 0b010) throw refusedFeature('threads');
  const initial = reader.unsigned();
  if (flags & 0b001) reader.unsigned();
  return initial;
}

function readTable(reader: Reader): number {
  if (reader.byte() !== FUNCTION_REFERENCE) throw refusedFeature('reference types');
  return withinLimit('table entries', readInitialSize(reader));
}

function readKind(reader: Reader): Import['kind'] {
  const code = reader.byte();
  const kind = KINDS[code];
  if (kind) return kind;
  throw code === KINDS.length ? refusedFeature('exceptions') : damaged('a kind is unknown');
}

function readGlobalType(reader: Reader) {
  return { type: reader.valueType(), isMutable: reader.byte() === 1 };
}

function readImport(reader: Reader): Import {
  const named = { module: reader.name(), name: reader.name(), kind: readKind(reader) };
  if (named.kind === 'function') return { ...named, typeIndex: reader.unsigned() };
  if (named.kind === 'table') readTable(reader);
  else if (named.kind === 'memory') readInitialSize(reader);
  else readGlobalType(reader);
  return named;
}

/** Gives an i32 as the address that it would be. */
function readConstant(reader: Reader): number {
  const { opcode, operand } = readInstruction(reader);
  const isConstant = opcode >= OPCODE.i32Const && opcode <= OPCODE.f64Const;
  if (!isConstant || reader.byte() !== OPCODE.end) {
    throw refusedFeature('extended constant expressions');
  }
  return operand >>> 0;
}

/** Gives the number of its entries. */
function readElements(reader: Reader): number {
  const flags = reader.unsigned();
  if (flags & 0b100) throw refusedFeature('reference types');
  if (flags === 2) reader.unsigned();
  if (flags === 0 || flags === 2) readConstant(reader);
  if (flags !== 0) reader.byte();
  return reader.list('table entries', () => reader.unsigned()).length;
}

/** Gives the address just past it, or zero if the program places it itself. */
function readDataEnd(reader: Reader): number {
  const flags = reader.unsigned();
  if (flags === 2) reader.unsigned();
  const address = flags === 1 ? undefined : readConstant(reader);
  const size = reader.part().remaining;
  return address === undefined ? 0 : address + size;
}

function splitIntoSections(bytes: Uint8Array) {
  const reader = new Reader(bytes);
  reader.take(HEADER_BYTES);
  const sections = new Map<number, Reader>();
  const needsSections: Uint8Array[] = [];
  let codeBytes = HEADER_BYTES;
  for (let count = 1; reader.remaining > 0; count++) {
    withinLimit('sections', count);
    const start = reader.position;
    const id = reader.byte();
    const content = reader.part();
    if (id === SECTION.custom) {
      if (content.name() === NEEDS_SECTION) needsSections.push(content.take(content.remaining));
      continue;
    }
    if (sections.has(id)) throw damaged('a section is there twice');
    sections.set(id, content);
    codeBytes += reader.position - start;
  }
  return { sections, needsSections, codeBytes: withinLimit('bytes of code and data', codeBytes) };
}

/** Reads what a module declares, within the limits. Whether it is valid is for an engine to say. */
export function readSections(bytes: Uint8Array, checkImport: (entry: Import) => void) {
  const { sections, needsSections, codeBytes } = splitIntoSections(bytes);
  const list = <Item>(id: number, ...how: Parameters<typeof Reader.prototype.list<Item>>) =>
    sections.get(id)?.list(...how) ?? [];
  const countOf = (id: number) => sections.get(id)?.unsigned() ?? 0;

  const types = list(SECTION.types, 'types', readSignature);
  const imports = list(SECTION.imports, 'imports', readImport);
  imports.forEach(checkImport);

  if (countOf(SECTION.tags) > 0) throw refusedFeature('exceptions');
  const tables = list(SECTION.tables, 'segments', readTable);
  if (tables.length > 1) throw refusedFeature('reference types');
  const memories = list(SECTION.memories, 'segments', readInitialSize);
  if (memories.length > 1) throw refusedFeature('multi-memory');

  const elements = list(SECTION.elements, 'segments', readElements);
  withinLimit('table entries', sum(elements));
  const functionTypes = list(SECTION.functions, 'functions', (reader) => reader.unsigned());
  const bodies: FunctionBody[] = list(SECTION.code, 'functions', readFunctionBody);
  withinLimit('locals in all', sum(bodies.map((body) => body.localCount)));

  return {
    codeBytes,
    needsSections,
    types,
    imports,
    /** By function index, in which imports come first. */
    signatures: [...imports.map((entry) => entry.typeIndex ?? -1), ...functionTypes].map(
      (typeIndex) => types[typeIndex],
    ),
    declaredMemoryBytes: sum(memories) * PAGE_BYTES,
    globals: list(SECTION.globals, 'globals', (reader) => ({
      ...readGlobalType(reader),
      initial: readConstant(reader),
    })),
    exports: list(SECTION.exports, 'exports', (reader) => ({
      name: reader.name(),
      kind: readKind(reader),
      index: reader.unsigned(),
    })),
    dataEnds: list(SECTION.data, 'segments', readDataEnd),
    loweredGlobals: new Set(bodies.flatMap((body) => [...body.loweredGlobals])),
  };
}

function sum(counts: number[]): number {
  return counts.reduce((total, count) => total + count, 0);
}
