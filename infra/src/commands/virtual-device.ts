import { join } from 'node:path';
import { deviceId, id } from '@sublet/schemas/ids';
import type { Command } from 'commander';
import { Bootloader, readVirtualImage } from '../firmware/bootloader.ts';
import { type ConsoleLine, describeLine } from '../firmware/device-console.ts';
import { readDeviceId } from '../firmware/device-identity.ts';
import { enrolVirtualDevice } from '../firmware/enrol-virtual-device.ts';
import { loadRecording, type RecordingFile } from '../firmware/recordings.ts';
import { VirtualDevice } from '../firmware/virtual-device.ts';
import { StackError } from '../system/errors.ts';
import { parsePath, parseWith } from './options.ts';
import { sensorOption } from './sensor-option.ts';
import { findServer, type ServerOptions, withServerOptions } from './server.ts';

interface RunOptions extends ServerOptions {
  image?: string;
  fleet?: string;
  dir?: string;
  sensor?: RecordingFile[];
  json?: boolean;
}

export function registerVirtualDevice(program: Command): void {
  withServerOptions(program.command('virtual-device'))
    .description('run the firmware on this machine as a simulated device, until Ctrl-C')
    .argument('<id>', "the device's; it is enrolled the first time", parseWith(deviceId))
    .option(
      '--image <file>',
      'to flash, from `sublet firmware build --target linux` (default: go on from its slots)',
      parsePath,
    )
    .option('--fleet <id>', 'to enrol it in', parseWith(id))
    .option(
      '--dir <dir>',
      'for its identity and flash (default: virtual-devices/ID in the data folder)',
      parsePath,
    )
    .addOption(sensorOption())
    .option('--json', 'print its console, its reports and its messages as lines of JSON')
    .action(run);
}

async function checkImage(image: string | undefined, dir: string): Promise<void> {
  if (image !== undefined) {
    await readVirtualImage(image);
  } else if (!(await new Bootloader(dir).hasImage())) {
    throw new StackError(`${dir} holds no image yet. Give one with --image.`);
  }
}

async function run(device: string, options: RunOptions): Promise<void> {
  const { image, fleet, json } = options;
  const dir = options.dir ?? join(options.dataDir, 'virtual-devices', device);
  await checkImage(image, dir);
  const recordings = await Promise.all((options.sensor ?? []).map(loadRecording));

  const enrolledAs = await readDeviceId(dir);
  if (enrolledAs === undefined) {
    await enrolVirtualDevice(await findServer(options), { id: device, fleet, dir });
    console.error(`Enrolled ${device}, as simulated.`);
  } else if (enrolledAs !== device) {
    throw new StackError(`${dir} belongs to the device ${enrolledAs}.`);
  }

  const virtual = new VirtualDevice({ image, dir, recordings, showReports: json });
  const print = (line: ConsoleLine) =>
    console.log(json ? JSON.stringify(line) : describeLine(line));
  virtual.on('line', print);
  virtual.on('crash', (description) => console.error(`The firmware crashed: ${description}`));
  virtual.on('fallback', (cause) => console.error(`The new image is given up. ${cause}`));
  // Not `once`: under npm, one Ctrl-C arrives twice.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => void virtual.stop());

  console.error(`Running ${device} from ${dir}. Ctrl-C stops it.`);
  const failure = await new Promise<StackError | undefined>((resolve) => {
    virtual.once('off', resolve).start();
  });
  if (failure) throw failure;
}
