import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isCheckout, PACKAGED_DIR, readRecord, root, versionOf } from './programs.mjs';

/** @typedef {import('./programs.mjs').Program} Program */
/** @typedef {import('./programs.mjs').BuildRecord} BuildRecord */

/** @param {Program} program */
async function compiledEntry(program) {
  const dir = join(isCheckout ? join(root, '.cache/compiled') : PACKAGED_DIR, program);
  const record = readRecord(dir);
  if (record && (!isCheckout || isCurrent(record))) return join(dir, record.entry);
  if (!isCheckout) {
    throw new Error('This copy of Sublet was packed without its scripts. Install it with them.');
  }
  const { compile } = await import('./compile.mjs');
  return join(dir, (await compile(program, dir)).entry);
}

/** @param {BuildRecord} record */
function isCurrent({ sources }) {
  return Object.entries(sources).every(([source, version]) => versionOf(source) === version);
}

/**
 * Runs the program in this process. In a checkout it is first compiled, if its sources changed.
 * @param {Program} program
 */
export async function runProgram(program) {
  const entry = await compiledEntry(program);
  process.setSourceMapsEnabled(true);
  await import(pathToFileURL(entry).href);
}
