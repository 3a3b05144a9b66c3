import { HOST_CALLS, HOST_MODULE, type HostCall } from '@sublet/schemas/host-calls';
import type { Translation } from './wasm2c.ts';

const RESULT_TYPES = { i32: 'u32', i64: 'u64' };

/** A function's first line, and the rest. Only its closing brace stands in the first column. */
const DEFINITION = /^(\w[^;{}]*\) \{\n)(.*?^\}\n)/gms;

export interface ConfinedProgram {
  /** Declares the type `NAME_instance`, and the functions `NAME_start` and `NAME_run`. */
  declarations: string;
  source: string;
}

/** A change in wasm2c's output must stop the build, never drop a check. */
function unexpectedOutput(what: string): Error {
  return new Error(`The output of wasm2c is not as expected: ${what}.`);
}

function splitAt(text: string, marker: string): [string, string] {
  const position = text.indexOf(marker);
  if (position < 0) throw unexpectedOutput(`it lacks ${marker.trim()}`);
  return [text.slice(0, position), text.slice(position)];
}

function tableEntries(source: string): number {
  const [table, another] = source.matchAll(/wasm_rt_allocate_funcref_table\([^,]+, (\d+),/g);
  if (another) throw unexpectedOutput('it has a second table');
  return Number(table?.[1] ?? 0);
}

function declare({ name, header, source }: Translation): string {
  // With internal linkage, the compiler drops what `run` cannot reach.
  const privateHeader = header.replace(/^(?=\w[^;(\n]*\()/gm, 'static ');
  return `${privateHeader}
typedef struct {
  w2c_${name} module;
  uintptr_t stack_limit;
  wasm_rt_funcref_t table[${tableEntries(source)}];
} ${name}_instance;

void ${name}_start(void *instance);
void ${name}_run(void *instance);
`;
}

/**
 * Begins each function that calls tenant code with the stack check. That includes the wrappers in
 * tables, whose frames grow with the number of parameters. Calls to the host and to the C library
 * need no check: the port reserves room for them.
 */
function checkStackBeforeCalls(name: string, code: string): string {
  const callsTenantCode = new RegExp(`CALL_INDIRECT\\(|\\bw2c_${name}_\\w+\\(`);
  let functionsSeen = 0;
  const checked = code.replace(DEFINITION, (whole, firstLine: string, body: string) => {
    const isTenantCode = body.includes('FUNC_PROLOGUE;');
    if (isTenantCode) functionsSeen++;
    const needsCheck = isTenantCode || firstLine.includes(` wrap_w2c_${name}_`);
    if (!needsCheck || !callsTenantCode.test(body)) return whole;
    return `${firstLine}  SUBLET_CHECK_STACK;\n${body}`;
  });
  if (functionsSeen !== code.split('FUNC_PROLOGUE;').length - 1) {
    throw unexpectedOutput('a function has an unknown shape');
  }
  return checked;
}

/** wasm2c defines an import's wrapper twice if a module imports it twice. */
function dropRepeatedWrappers(code: string): string {
  const seen = new Set<string>();
  return code.replace(DEFINITION, (whole, firstLine: string) => {
    if (seen.has(firstLine)) return '';
    seen.add(firstLine);
    return whole;
  });
}

function defineImport([name, { number, parameters, result }]: [string, HostCall]): string {
  const names = Array.from({ length: parameters }, (_, position) => `argument${position}`);
  const declared = [`struct w2c_${HOST_MODULE} *host`, ...names.map((each) => `u32 ${each}`)];
  const type = result ? RESULT_TYPES[result] : 'void';
  return `
static ${type} w2c_${HOST_MODULE}_${name}(${declared.join(', ')}) {
  const uint32_t arguments[] = {${names.join(', ') || '0'}};
  ${result ? 'return ' : ''}sublet_sandbox_call(${number}, arguments, ${parameters});
}
`;
}

function defineEntries({ name, header }: Translation): string {
  const hasImports = header.includes(`struct w2c_${HOST_MODULE};`);
  return `
void ${name}_start(void *instance) {
  ((sublet_instance *)instance)->stack_limit = sublet_sandbox_running()->stack_limit;
  wasm2c_${name}_instantiate(instance${hasImports ? ', NULL' : ''});
}

void ${name}_run(void *instance) {
  w2c_${name}_run(instance);
}
`;
}

/** Ties wasm2c's output to the sandbox: its checks, its host calls and its two ways in. */
export function confine(translation: Translation): ConfinedProgram {
  const { name, source } = translation;
  const declarations = declare(translation);
  const [macros, rest] = splitAt(source, '\nDEFINE_LOAD(i32_load,');
  const [helpers, code] = splitAt(rest, '\nFUNC_TYPE_T(w2c_');
  if (!macros.includes('#define FUNC_PROLOGUE')) throw unexpectedOutput('it has no prologues');
  const parts = [
    macros.replace(`#include "${name}.h"`, () => declarations),
    `typedef ${name}_instance sublet_instance;`,
    '#include "checks.h"',
    `struct w2c_${HOST_MODULE};`,
    ...[...HOST_CALLS].map(defineImport),
    helpers,
    checkStackBeforeCalls(name, dropRepeatedWrappers(code)),
    defineEntries(translation),
  ];
  return { declarations, source: parts.join('\n') };
}
