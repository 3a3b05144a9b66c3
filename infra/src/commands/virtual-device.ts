import { access, constants, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { deviceId, id } from '@sublet/schemas/ids';
import type { Command } from 'commander';
import { type ConsoleLine, describeLine } from '../firmware/device-console.ts';
import { readDeviceId } from '../firmware/device-identity.ts';
import { enrolVirtualDevice } from '../firmware/enrol-virtual-device.ts';
import { VirtualDevice } from '../firmware/virtual-device.ts';
import { StackError } from '../system/errors.ts';
import { parsePath, parseWith } from './options.ts';
import { findServer, type ServerOptions, withServerOptions } from './server.ts';

interface RunOptions extends ServerOptions {
  image: string;
  fleet?: string;
  dir?: string;
  json?: boolean;
}

export function registerVirtualDevice(program: Command): void {
  withServerOptions(program.command('virtual-device'))
    .description('run the firmware on this machine as a simulated device, until Ctrl-C')
    .argument('<id>', "the device's; it is enrolled the first time", parseWith(deviceId))
    .requiredOption('--image <file>', 'from `sublet firmware build --target linux`', parsePath)
    .option('--fleet <id>', 'to enrol it in', parseWith(id))
    .option(
      '--dir <dir>',
      'for its identity and flash (default: virtual-devices/ID in the data folder)',
      parsePath,
    )
    .option('--json', 'print its console and its reports as lines of JSON')
    .action(run);
}

async function checkImage(file: string): Promise<void> {
  const isRunnable = await access(file, constants.X_OK).then(
    async () => (await stat(file)).isFile(),
    () => false,
  );
  if (isRunnable) return;
  throw new StackError(
    `${file} is not an executable file. Make one with: sublet firmware build --target linux`,
  );
}

async function run(device: string, options: RunOptions): Promise<void> {
  const { image, fleet, json } = options;
  const dir = options.dir ?? join(options.dataDir, 'virtual-devices', device);
  await checkImage(image);

  const enrolledAs = await readDeviceId(dir);
  if (enrolledAs === undefined) {
    await enrolVirtualDevice(await findServer(options), { id: device, fleet, dir });
    console.error(`Enrolled ${device}, as simulated.`);
  } else if (enrolledAs !== device) {
    throw new StackError(`${dir} belongs to the device ${enrolledAs}.`);
  }

  const virtual = new VirtualDevice({ executable: image, dir, showReports: json });
  const print = (line: ConsoleLine) =>
    console.log(json ? JSON.stringify(line) : describeLine(line));
  virtual.on('line', print);
  virtual.on('crash', (description) => console.error(`The firmware crashed: ${description}`));
  // Not `once`: under npm, one Ctrl-C arrives twice.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => void virtual.stop());

  console.error(`Running ${device} from ${dir}. Ctrl-C stops it.`);
  const failure = await new Promise<StackError | undefined>((resolve) => {
    virtual.once('off', resolve).start();
  });
  if (failure) throw failure;
}
