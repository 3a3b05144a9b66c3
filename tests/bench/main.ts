import { Argument, program } from 'commander';
import { benchBilling } from './billing.ts';
import { benchConnections } from './connections.ts';
import { benchControl } from './control.ts';
import { benchEnrol } from './enrol.ts';
import { benchFaults } from './faults.ts';
import { benchFirmware } from './firmware.ts';
import { benchIngest } from './ingest.ts';
import { benchQueries } from './queries.ts';
import { benchRollout } from './rollout.ts';
import { benchSecrets } from './secrets.ts';
import { benchServices } from './services.ts';
import { benchVerify } from './verify.ts';

const benchmarks = {
  ingest: benchIngest,
  enrol: benchEnrol,
  billing: benchBilling,
  verify: benchVerify,
  control: benchControl,
  secrets: benchSecrets,
  firmware: benchFirmware,
  services: benchServices,
  rollout: benchRollout,
  faults: benchFaults,
  connections: benchConnections,
  queries: benchQueries,
};

await program
  .name('npm run bench --')
  .description('Runs one benchmark on a stack of its own.')
  .addArgument(new Argument('<name>').choices(Object.keys(benchmarks)))
  .option('--json', 'print the result as one line of JSON')
  .action(async (name: keyof typeof benchmarks, { json }: { json?: boolean }) => {
    const result = await benchmarks[name]();
    if (json) console.log(JSON.stringify(result));
    else console.table(result);
  })
  .parseAsync();
