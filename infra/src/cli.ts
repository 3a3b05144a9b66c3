import { SetupError } from '@sublet/api/platform/config';
import { withSecrets } from '@sublet/api/platform/secret-settings';
import { Command } from 'commander';
import { StackError } from './system/errors.ts';

type Load = () => Promise<(program: Command) => void>;

/**
 * By their heading in the help. Each is loaded only when it is asked for, since loading is most of
 * a short command's time.
 */
const COMMANDS: Record<string, Record<string, Load>> = {
  'Running:': {
    start: async () => (await import('./commands/start.ts')).registerStart,
    doctor: async () => (await import('./commands/doctor.ts')).registerDoctor,
    'reset-password': async () =>
      (await import('./commands/reset-password.ts')).registerResetPassword,
    backup: async () => (await import('./commands/backup.ts')).registerBackup,
    restore: async () => (await import('./commands/restore.ts')).registerRestore,
  },
  'Deploying:': {
    init: async () => (await import('./commands/init.ts')).registerInit,
    serve: async () => (await import('./commands/serve.ts')).registerServe,
    broker: async () => (await import('./commands/broker.ts')).registerBroker,
  },
  'Devices:': {
    provision: async () => (await import('./commands/provision.ts')).registerProvision,
    firmware: async () => (await import('./commands/firmware.ts')).registerFirmware,
    release: async () => (await import('./commands/release.ts')).registerRelease,
    'virtual-device': async () =>
      (await import('./commands/virtual-device.ts')).registerVirtualDevice,
    simulate: async () => (await import('./commands/simulate.ts')).registerSimulate,
  },
  'For tenants:': {
    compile: async () => (await import('./commands/compile.ts')).registerCompile,
    emulate: async () => (await import('./commands/emulate.ts')).registerEmulate,
    verify: async () => (await import('./commands/verify.ts')).registerVerify,
  },
};

const program = new Command('sublet').description('Run and manage Sublet on this machine');
const all = Object.entries(COMMANDS).flatMap(([heading, commands]) =>
  Object.entries(commands).map(([name, load]) => ({ heading, name, load })),
);
const named = all.filter(({ name }) => name === process.argv[2]);
for (const { heading, load } of named.length > 0 ? named : all) {
  program.commandsGroup(heading);
  (await load())(program);
}
program.commandsGroup('Help:');
program.helpCommand(true);

try {
  Object.assign(process.env, withSecrets(process.env));
  await program.parseAsync();
} catch (error) {
  const explained = error instanceof StackError || error instanceof SetupError;
  console.error(explained ? error.message : error);
  process.exitCode = 1;
}
