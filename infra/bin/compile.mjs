import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { statSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { build, stop } from 'esbuild';
import { PROGRAMS, readRecord, root, versionOf } from './programs.mjs';

/** Another process may still be starting from a build this young. */
const KEEP_OLD_OUTPUT_MS = 3_600_000;

/** A change to these changes what any source compiles to. */
const SETTINGS = ['infra/bin/compile.mjs', 'tsconfig.base.json'];

/**
 * Bundles the workspaces' own code into `dir`. Libraries stay in node_modules, where they find
 * their own files.
 * @param {import('./programs.mjs').Program} program
 * @param {string} dir
 */
export async function compile(program, dir) {
  const sources = Object.fromEntries(SETTINGS.map((source) => [source, versionOf(source)]));
  const { outputFiles } = await build({
    absWorkingDir: root,
    entryPoints: [PROGRAMS[program]],
    outdir: dir,
    // Named by content, so that a new build never changes a file under a running process.
    entryNames: 'entry-[hash]',
    chunkNames: '[name]-[hash]',
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    packages: 'external',
    alias: {
      '@sublet/api': './api/src',
      '@sublet/infra': './infra/src',
      '@sublet/schemas': './schemas/src',
    },
    sourcemap: true,
    sourcesContent: false,
    write: false,
    logLevel: 'error',
    plugins: [sourceReader(dir, sources)],
  }).finally(stop);

  const outputs = outputFiles.map(({ path }) => basename(path));
  const entry = outputs.find((name) => /^entry-\w+\.mjs$/.test(name)) ?? '';
  const record = { entry, outputs, sources };

  mkdirSync(dir, { recursive: true });
  removeOldOutput(dir);
  for (const { path, contents } of outputFiles) writeWhole(path, contents);
  writeWhole(join(dir, 'record.json'), JSON.stringify(record));
  return record;
}

/**
 * Notes each source's version, and keeps its `import.meta` pointing at the source.
 * @param {string} dir
 * @param {Record<string, string>} sources
 * @returns {import('esbuild').Plugin}
 */
function sourceReader(dir, sources) {
  /** @param {import('esbuild').OnLoadArgs} file */
  function load({ path }) {
    const source = relative(root, path);
    sources[source] = versionOf(source);

    /** @param {string} target */
    const pathTo = (target) =>
      `(import.meta.dirname + ${JSON.stringify(`/${relative(dir, target)}`)})`;
    const url = `new URL(${JSON.stringify(relative(dir, path))}, import.meta.url).href`;
    const contents = readFileSync(path, 'utf8').replace(
      /import\.meta\.(url|dirname|filename)/g,
      (_, field) => (field === 'url' ? url : pathTo(field === 'dirname' ? dirname(path) : path)),
    );
    return { contents, loader: /** @type {const} */ ('default') };
  }
  return { name: 'sources', setup: (plugin) => plugin.onLoad({ filter: /\.(ts|mjs)$/ }, load) };
}

/** @param {string} dir */
function removeOldOutput(dir) {
  const inUse = ['record.json', ...(readRecord(dir)?.outputs ?? [])];
  for (const name of readdirSync(dir).filter((name) => !inUse.includes(name))) {
    const writtenMs = statSync(join(dir, name), { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
    if (Date.now() - writtenMs > KEEP_OLD_OUTPUT_MS) rmSync(join(dir, name), { force: true });
  }
}

/**
 * @param {string} path
 * @param {string | Uint8Array} content
 */
function writeWhole(path, content) {
  const draft = `${path}.${process.pid}.tmp`;
  writeFileSync(draft, content, { flush: true });
  renameSync(draft, path);
}
