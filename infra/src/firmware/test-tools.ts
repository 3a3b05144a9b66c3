import { installOnSystem, osRelease } from '../programs/apt.ts';
import { runningAsRoot } from '../system/host.ts';
import { run } from '../system/run.ts';
import { findCmocka, findCompiler, findHostToolchain } from './toolchain.ts';
import { findFuzzingClang, findTool, LLVM, systemHasLlvm } from './tools.ts';

/** gcc brings the runtimes of its sanitizers. */
const COMPILER_PACKAGES = ['gcc', 'libc6-dev'];

/** Espressif's tools go in virtual environments, which Debian's Python alone cannot make. */
function hasPython(): Promise<boolean> {
  return run('python3', ['-c', 'import ensurepip']).then(
    () => true,
    () => false,
  );
}

/**
 * Fetches all that the firmware's tests need, before they run side by side. On Debian, root
 * installs the compilers and Python. The rest goes to the cache, as it does for any other user.
 */
export async function prepareTestTools(report: (line: string) => void): Promise<void> {
  if (runningAsRoot && osRelease().id === 'debian') {
    const hasCompiler = await findCompiler().then(Boolean, () => false);
    const missing = [
      ...(hasCompiler ? [] : COMPILER_PACKAGES),
      ...((await systemHasLlvm()) ? [] : LLVM.packages),
      ...((await hasPython()) ? [] : ['python3-venv']),
    ];
    if (missing.length > 0) {
      report(`Installing ${missing.join(', ')} through apt`);
      await installOnSystem(missing, report);
    }
  }

  await findHostToolchain({ report });
  await findCmocka({ report });
  await findTool('clang', { report });
  await findFuzzingClang({ report });
}
