import { join } from 'node:path';
import type { FleetProgram } from '@sublet/schemas/http/programs';
import { id } from '@sublet/schemas/ids';
import { type Command, Option } from 'commander';
import { buildEspImage } from '../firmware/build-esp.ts';
import { buildVirtualDevice } from '../firmware/build-linux.ts';
import { fetchFleetPrograms, recordImage } from '../firmware/fleet-programs.ts';
import { type BuiltImage, checkVersion, type Target, TARGETS } from '../firmware/image.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { parsePath, parseWith } from './options.ts';
import { findServer, type ServerOptions, withServerOptions } from './server.ts';

interface BuildOptions extends ServerOptions {
  fleet: string;
  target: Target;
  version?: string;
  out?: string;
  production?: boolean;
  signingKey?: string;
  sdkconfig?: string;
  json?: boolean;
}

export function registerFirmware(program: Command): void {
  const firmware = program.command('firmware').description('make images for devices');
  withServerOptions(firmware.command('build'))
    .description("build an image that holds a fleet's approved programs, and release them")
    .requiredOption('--fleet <id>', 'whose programs go in', parseWith(id))
    .addOption(
      new Option('--target <chip>', 'linux is a virtual device')
        .choices(TARGETS)
        .default('esp32s3'),
    )
    .option('--version <text>', 'that devices will report (default: the time, in UTC)')
    .option('--out <dir>', 'for the image (default: dist/FLEET-TARGET-VERSION)', parsePath)
    .option('--production', 'with secure boot and encrypted flash; needs --signing-key')
    .option('--signing-key <file>', "secure boot's private key, in PEM", parsePath)
    .option(
      '--sdkconfig <file>',
      'ESP-IDF settings of your own, as in sdkconfig.defaults',
      parsePath,
    )
    .option('--json', 'print the image as one line of JSON')
    .action(build);
}

/** Such as 20260131-142500. */
function versionFromClock(): string {
  return new Date().toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
}

async function build(options: BuildOptions): Promise<void> {
  const { fleet, target, production, signingKey, sdkconfig } = options;
  if (target === 'linux' && (production || signingKey || sdkconfig)) {
    throw new StackError('--production, --signing-key and --sdkconfig are for boards, not linux.');
  }
  const version = checkVersion(options.version ?? versionFromClock());
  const outDir = options.out ?? parsePath(join('dist', `${fleet}-${target}-${version}`));

  const api = await findServer(options);
  const programs = await fetchFleetPrograms(api, fleet);
  const common = { programs, version, progress: { report: console.error } };
  const board = { outDir, production, signingKey, defaultsFile: sdkconfig };
  const image =
    target === 'linux'
      ? await buildVirtualDevice({ ...common, outFile: join(outDir, 'sublet') })
      : await buildEspImage({ ...common, ...board, target });

  await recordImage(api, fleet, image).catch((error: unknown) => {
    throw new StackError(
      `${image.file} was built, but Sublet has not recorded it, so it released nothing.\n` +
        errorMessage(error),
    );
  });
  console.log(options.json ? JSON.stringify(image) : describe(image, programs, fleet, outDir));
}

function describe(image: BuiltImage, programs: FleetProgram[], fleet: string, outDir: string) {
  const tasks = new Map(programs.map((program) => [program.id, program.task]));
  const rows = image.programs.map(({ id: programId, flashBytes }) => {
    const flash = flashBytes.toLocaleString('en-US').padStart(9);
    return `  ${programId}  ${flash} bytes of flash  ${tasks.get(programId) ?? ''}`;
  });
  const next =
    image.target === 'linux'
      ? `Run it:\n  sublet virtual-device ID --fleet ${fleet} --image ${quoted(image.file)}`
      : `Flash it to a provisioned board, as docs/boards.md describes. Its parts are in ${outDir}.`;
  return [
    `Built ${image.file}`,
    `Version ${image.version} for ${image.target}, digest ${image.digest}`,
    '',
    ...(rows.length > 0 ? rows : [`It holds no program: no task on ${fleet} has an approved one.`]),
    '',
    next,
  ].join('\n');
}

function quoted(path: string): string {
  return /^[\w./+-]+$/.test(path) ? path : `'${path.replaceAll("'", "'\\''")}'`;
}
