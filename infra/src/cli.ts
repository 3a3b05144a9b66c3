import { SetupError } from '@sublet/api/platform/config';
import { Command } from 'commander';
import { registerCompile } from './commands/compile.ts';
import { registerEmulate } from './commands/emulate.ts';
import { registerFirmware } from './commands/firmware.ts';
import { registerProvision } from './commands/provision.ts';
import { registerRelease } from './commands/release.ts';
import { registerResetPassword } from './commands/reset-password.ts';
import { registerSimulate } from './commands/simulate.ts';
import { registerStart } from './commands/start.ts';
import { registerVirtualDevice } from './commands/virtual-device.ts';
import { StackError } from './system/errors.ts';

const program = new Command('sublet').description('Run and manage Sublet on this machine');
registerStart(program);
registerResetPassword(program);
registerSimulate(program);
registerProvision(program);
registerCompile(program);
registerEmulate(program);
registerFirmware(program);
registerRelease(program);
registerVirtualDevice(program);

try {
  await program.parseAsync();
} catch (error) {
  const explained = error instanceof StackError || error instanceof SetupError;
  console.error(explained ? error.message : error);
  process.exitCode = 1;
}
