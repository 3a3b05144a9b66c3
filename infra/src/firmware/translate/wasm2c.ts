import { readFile, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { cached } from '../../programs/cache.ts';
import { contentKey } from './content-key.ts';
import { runBounded } from './run-bounded.ts';
import { stripNames } from './strip-names.ts';

const require = createRequire(import.meta.url);

export interface Translation {
  /** Part of every identifier that the module declares. */
  name: string;
  header: string;
  /** It includes the header as "NAME.h". */
  source: string;
}

/** Translates a valid module to C. `name` is letters and digits. */
export async function wasm2c(wasm: Uint8Array, name: string): Promise<Translation> {
  const nameless = stripNames(wasm);
  const key = contentKey(require('wabt/package.json'), name, nameless.toString('base64'));
  const dir = await cached(`translation-${key}`, async ({ draft }) => {
    await writeFile(join(draft, 'module.wasm'), nameless);
    const args = ['module.wasm', '--module-name', name, '--disable-simd', '--output', `${name}.c`];
    await runBounded(process.execPath, [require.resolve('wabt/bin/wasm2c'), ...args], draft);
  });
  return {
    name,
    header: await readFile(join(dir, `${name}.h`), 'utf8'),
    source: await readFile(join(dir, `${name}.c`), 'utf8'),
  };
}
