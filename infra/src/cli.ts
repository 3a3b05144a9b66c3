import { SetupError } from '@sublet/api/platform/config';
import { Command } from 'commander';
import { StackError } from './system/errors.ts';

/** Each is loaded only when it is asked for, since loading is most of a short command's time. */
const COMMANDS: Record<string, () => Promise<(program: Command) => void>> = {
  start: async () => (await import('./commands/start.ts')).registerStart,
  'reset-password': async () =>
    (await import('./commands/reset-password.ts')).registerResetPassword,
  simulate: async () => (await import('./commands/simulate.ts')).registerSimulate,
  provision: async () => (await import('./commands/provision.ts')).registerProvision,
  compile: async () => (await import('./commands/compile.ts')).registerCompile,
  emulate: async () => (await import('./commands/emulate.ts')).registerEmulate,
  firmware: async () => (await import('./commands/firmware.ts')).registerFirmware,
  release: async () => (await import('./commands/release.ts')).registerRelease,
  'virtual-device': async () =>
    (await import('./commands/virtual-device.ts')).registerVirtualDevice,
};

const program = new Command('sublet').description('Run and manage Sublet on this machine');
const all = Object.entries(COMMANDS);
const named = all.filter(([name]) => name === process.argv[2]);
for (const [, load] of named.length > 0 ? named : all) (await load())(program);

try {
  await program.parseAsync();
} catch (error) {
  const explained = error instanceof StackError || error instanceof SetupError;
  console.error(explained ? error.message : error);
  process.exitCode = 1;
}
