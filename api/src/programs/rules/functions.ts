import { type Instruction, OPCODE, opensBlock, readInstruction } from './instructions.ts';
import type { Reader } from './reader.ts';
import { withinLimit } from './refusals.ts';

export interface FunctionBody {
  localCount: number;
  /** Globals from which it subtracts a frame's size, as one does from a stack pointer. */
  loweredGlobals: Set<number>;
}

const FRAME_ALIGNMENT_BYTES = 4;

function readLocalCount(body: Reader): number {
  const groups = body.list('locals in a function', () => {
    const count = body.unsigned();
    body.valueType();
    return count;
  });
  const total = groups.reduce((sum, count) => sum + count, 0);
  return withinLimit('locals in a function', total);
}

function lowersByAFrame(size: Instruction, operation: Instruction): boolean {
  if (size.opcode !== OPCODE.i32Const || size.operand % FRAME_ALIGNMENT_BYTES !== 0) return false;
  return operation.opcode === (size.operand > 0 ? OPCODE.i32Sub : OPCODE.i32Add);
}

export function readFunctionBody(section: Reader): FunctionBody {
  const body = section.part();
  withinLimit('bytes in a function', body.remaining);
  const localCount = readLocalCount(body);

  const loweredGlobals = new Set<number>();
  let depth = 0;
  let beforeLast: Instruction | undefined;
  let last: Instruction | undefined;
  while (body.remaining > 0) {
    const instruction = readInstruction(body);
    const { opcode } = instruction;
    if (opensBlock(opcode)) depth = withinLimit('levels of nested blocks', depth + 1);
    if (opcode === OPCODE.end) depth -= 1;

    // Unoptimised code passes every value through a local.
    if (opcode >= OPCODE.localGet && opcode <= OPCODE.localTee) continue;
    if (beforeLast?.opcode === OPCODE.globalGet && last && lowersByAFrame(last, instruction)) {
      loweredGlobals.add(beforeLast.operand);
    }
    [beforeLast, last] = [last, instruction];
  }
  return { localCount, loweredGlobals };
}
