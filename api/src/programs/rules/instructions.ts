import type { Reader } from './reader.ts';
import { damaged, type RefusedFeature, refusedFeature, withinLimit } from './refusals.ts';

export const OPCODE = {
  block: 0x02,
  if: 0x04,
  end: 0x0b,
  brTable: 0x0e,
  typedSelect: 0x1c,
  localGet: 0x20,
  localTee: 0x22,
  globalGet: 0x23,
  i32Const: 0x41,
  i64Const: 0x42,
  f32Const: 0x43,
  f64Const: 0x44,
  i32Add: 0x6a,
  i32Sub: 0x6b,
  extended: 0xfc,
};

type Range = [first: number, last: number];

/** A table with an entry for each opcode in the ranges. */
function byOpcode<Value>(entries: [...Range, Value][]): Map<number, Value> {
  const table = new Map<number, Value>();
  for (const [first, last, value] of entries) {
    for (let opcode = first; opcode <= last; opcode++) table.set(opcode, value);
  }
  return table;
}

/** How many indexes or offsets follow each plain instruction that is allowed. */
const IMMEDIATES = byOpcode([
  [0x00, 0x01, 0], // unreachable, nop
  [0x05, 0x05, 0], // else
  [0x0b, 0x0b, 0], // end
  [0x0c, 0x0d, 1], // br, br_if
  [0x0f, 0x0f, 0], // return
  [0x10, 0x10, 1], // call
  [0x11, 0x11, 2], // call_indirect, whose table index clang and rustc pad to five bytes
  [0x1a, 0x1b, 0], // drop, select
  [0x20, 0x24, 1], // locals and globals
  [0x28, 0x3e, 2], // loads and stores
  [0x3f, 0x40, 1], // memory.size, memory.grow
  [0x45, 0xc4, 0], // arithmetic, conversions and sign extension
]);

/** The same for those that follow the prefix 0xFC. */
const EXTENDED_IMMEDIATES = byOpcode([
  [0, 7, 0], // saturating conversions
  [8, 8, 2], // memory.init
  [9, 9, 1], // data.drop
  [10, 10, 2], // memory.copy
  [11, 11, 1], // memory.fill
]);
const LAST_TABLE_INSTRUCTION = 17;

const REFUSED = byOpcode<RefusedFeature>([
  [0x06, 0x0a, 'exceptions'],
  [0x12, 0x13, 'tail calls'],
  [0x14, 0x15, 'reference types'],
  [0x18, 0x19, 'exceptions'],
  [0x1f, 0x1f, 'exceptions'],
  [0x25, 0x26, 'table instructions'],
  [0xd0, 0xd6, 'reference types'],
  [0xfb, 0xfb, 'garbage collection'],
  [0xfd, 0xfd, 'SIMD'],
  [0xfe, 0xfe, 'threads'],
]);

export interface Instruction {
  opcode: number;
  /** Its first index, or an integer constant's value. Otherwise zero. */
  operand: number;
}

export function opensBlock(opcode: number): boolean {
  return opcode >= OPCODE.block && opcode <= OPCODE.if;
}

function skipBlockType(code: Reader): void {
  const isValueType = code.peek() > 0x40 && code.peek() < 0x80;
  if (isValueType) code.valueType();
  else code.signed();
}

function readImmediates(code: Reader, count: number): number {
  const first = count > 0 ? code.unsigned() : 0;
  if (count > 1) code.unsigned();
  return first;
}

function skipExtended(code: Reader): void {
  const opcode = code.unsigned();
  const count = EXTENDED_IMMEDIATES.get(opcode);
  if (count !== undefined) readImmediates(code, count);
  else if (opcode <= LAST_TABLE_INSTRUCTION) throw refusedFeature('table instructions');
  else throw damaged(`the instruction 0xfc ${opcode} is unknown`);
}

function skipIrregular(code: Reader, opcode: number): void {
  if (opensBlock(opcode)) {
    skipBlockType(code);
  } else if (opcode === OPCODE.brTable) {
    const cases = withinLimit('cases in a switch', code.unsigned());
    for (let label = 0; label <= cases; label++) code.unsigned();
  } else if (opcode === OPCODE.typedSelect) {
    code.list('results in a function', () => code.valueType());
  } else if (opcode === OPCODE.f32Const || opcode === OPCODE.f64Const) {
    code.take(opcode === OPCODE.f32Const ? 4 : 8);
  } else if (opcode === OPCODE.extended) {
    skipExtended(code);
  } else {
    const feature = REFUSED.get(opcode);
    if (feature) throw refusedFeature(feature);
    throw damaged(`the instruction 0x${opcode.toString(16)} is unknown`);
  }
}

/** Refuses all that is not listed here, so a newer engine lets no newer feature through. */
export function readInstruction(code: Reader): Instruction {
  const opcode = code.byte();
  const count = IMMEDIATES.get(opcode);
  if (count !== undefined) return { opcode, operand: readImmediates(code, count) };
  if (opcode === OPCODE.i32Const || opcode === OPCODE.i64Const) {
    return { opcode, operand: code.signed() };
  }
  skipIrregular(code, opcode);
  return { opcode, operand: 0 };
}
