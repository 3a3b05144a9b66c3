import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { FleetProgram } from '@sublet/schemas/http/programs';
import type { UploadedRelease } from '@sublet/schemas/http/releases';
import { id } from '@sublet/schemas/ids';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { buildEspImage } from '../firmware/build-esp.ts';
import { loadBuildKeys, requireUploadable } from '../firmware/build-keys.ts';
import { buildVirtualDevice } from '../firmware/build-linux.ts';
import { fetchFleetPrograms, recordImage } from '../firmware/fleet-programs.ts';
import { chooseTarget } from '../firmware/fleet-target.ts';
import { type BuiltImage, checkVersion, type Target, TARGETS } from '../firmware/image.ts';
import { type Service, SERVICES } from '../firmware/services.ts';
import { showProgress } from '../release/describe.ts';
import { uploadRelease } from '../release/remote.ts';
import { signFile } from '../release/sign.ts';
import type { ApiClient } from '../system/api-client.ts';
import { errorMessage, StackError } from '../system/errors.ts';
import { SUBLET } from '../system/host.ts';
import { quoted } from '../system/shell-words.ts';
import { parsePath, parseWith } from './options.ts';
import { findServer, type ServerOptions, withServerOptions } from './server.ts';

const MAX_SECURITY_VERSION = 2 ** 32 - 1;
const NO_KEY =
  'Warning: with neither --key nor --trust, a device that runs this image can never be updated ' +
  'over the air. Make a key with sublet release keygen.';

interface BuildOptions extends ServerOptions {
  fleet: string;
  target?: Target;
  version?: string;
  out?: string;
  key?: string;
  trust?: string[];
  securityVersion?: number;
  upload?: boolean;
  production?: boolean;
  signingKey?: string;
  sdkconfig?: string;
  without?: Service[];
  json?: boolean;
}

interface Outcome extends BuiltImage {
  releaseFile?: string;
  release?: UploadedRelease;
}

function parseSecurityVersion(text: string): number {
  if (/^\d+$/.test(text) && Number(text) <= MAX_SECURITY_VERSION) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 0 to ${MAX_SECURITY_VERSION}.`);
}

function addPath(path: string, earlier: string[] = []): string[] {
  return [...earlier, parsePath(path)];
}

function addServices(text: string, earlier: Service[] = []): Service[] {
  const named = text.split(',').map((name) => {
    const service = SERVICES.find((known) => known === name.trim());
    if (service) return service;
    throw new InvalidArgumentError(`Name any of ${SERVICES.join(', ')}, with commas between.`);
  });
  return [...earlier, ...named];
}

export function registerFirmware(program: Command): void {
  const firmware = program.command('firmware').description('make images for devices');
  withServerOptions(firmware.command('build'))
    .description("build an image that holds a fleet's approved programs, and release them")
    .requiredOption('--fleet <id>', 'whose programs go in', parseWith(id))
    .addOption(
      new Option(
        '--target <chip>',
        "linux is a virtual device (default: what the fleet's devices are)",
      ).choices(TARGETS),
    )
    .option('--version <text>', 'that devices will report (default: the time, in UTC)')
    .option('--out <dir>', 'for the image (default: dist/FLEET-TARGET-VERSION)', parsePath)
    .option(
      '--key <file>',
      'the private release key: it signs the image, which trusts it',
      parsePath,
    )
    .option('--trust <files...>', 'public keys that may also sign its updates', addPath)
    .option(
      '--security-version <n>',
      'it then refuses updates with a lower one (default: 0)',
      parseSecurityVersion,
    )
    .option('--without <names>', `services to leave out: ${SERVICES.join(', ')}`, addServices)
    .option('--upload', 'upload the signed image as a release')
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
  const { fleet, production, signingKey, sdkconfig, securityVersion, without } = options;
  const version = checkVersion(options.version ?? versionFromClock());
  const keys = await loadBuildKeys(options.key, options.trust);
  const { privateKey, trustedKeys } = keys;

  const api = await findServer(options);
  const target = await chooseTarget(api, fleet, options.target);
  if (target === 'linux' && (production || signingKey || sdkconfig)) {
    throw new StackError('--production, --signing-key and --sdkconfig are for boards, not linux.');
  }
  if (options.upload) await requireUploadable(api, keys);
  const outDir = options.out ?? parsePath(join('dist', `${fleet}-${target}-${version}`));

  const programs = await fetchFleetPrograms(api, fleet);
  const progress = { report: console.error };
  const common = { programs, version, trustedKeys, securityVersion, without, progress };
  const board = { outDir, production, signingKey, defaultsFile: sdkconfig };
  const image: Outcome =
    target === 'linux'
      ? await buildVirtualDevice({ ...common, outFile: join(outDir, 'sublet') })
      : await buildEspImage({ ...common, ...board, target });

  if (privateKey) {
    image.releaseFile = (await signFile({ imageFile: image.file, privateKey })).file;
  } else {
    // An earlier build's would pass for this one's.
    await rm(join(outDir, 'sublet.release'), { force: true });
  }
  await recordImage(api, fleet, image).catch((error: unknown) => {
    throw new StackError(
      `${image.file} was built, but Sublet has not recorded it, so it released nothing.\n` +
        errorMessage(error),
    );
  });
  if (options.upload && image.releaseFile) image.release = await upload(api, image.releaseFile);

  console.log(options.json ? JSON.stringify(image) : describe(image, programs, fleet, outDir));
  for (const warning of image.release?.warnings ?? []) console.error(`Warning: ${warning}`);
  if (trustedKeys.length === 0) console.error(NO_KEY);
}

async function upload(api: ApiClient, file: string): Promise<UploadedRelease> {
  const bytes = await readFile(file);
  return uploadRelease(api, bytes, {}, showProgress(bytes.length)).catch((error: unknown) => {
    throw new StackError(`${file} was built and signed, but not uploaded.\n${errorMessage(error)}`);
  });
}

function nextSteps(image: Outcome, fleet: string, outDir: string): string[] {
  const { file, target, releaseFile, release } = image;
  if (release) return [`It is release ${release.id}. Roll it out from the dashboard's Releases.`];
  const flashing =
    target === 'linux'
      ? `Run it:\n  ${SUBLET} virtual-device ID --fleet ${fleet} --image ${quoted(file)}`
      : `Flash it to a provisioned board, as docs/boards.md describes. Its parts are in ${outDir}.`;
  if (!releaseFile) return [flashing];
  return [
    flashing,
    `Or upload it as an update:\n  ${SUBLET} release upload ${quoted(releaseFile)}`,
  ];
}

function describe(image: Outcome, programs: FleetProgram[], fleet: string, outDir: string) {
  const tasks = new Map(programs.map((program) => [program.id, program.task]));
  const rows = image.programs.map(({ id: programId, flashBytes }) => {
    const flash = flashBytes.toLocaleString('en-US').padStart(9);
    return `  ${programId}  ${flash} bytes of flash  ${tasks.get(programId) ?? ''}`;
  });
  return [
    `Built ${image.file}`,
    `Version ${image.version} for ${image.target}, digest ${image.digest}`,
    '',
    ...(rows.length > 0 ? rows : [`It holds no program: no task on ${fleet} has an approved one.`]),
    '',
    ...nextSteps(image, fleet, outDir),
  ].join('\n');
}
