import { expect, test } from 'vitest';
import { inventory, reportedServices } from './diagnosis.ts';

const core = {
  firmware: { chip: 'esp32s3', version: '1.0.0', digest: 'f'.repeat(64) },
  tasks: [{ task: 'air', state: 'ready' }],
};

test.each(reportedServices.keyof().options)(
  'malformed %s cost an inventory nothing else',
  (part) => {
    expect(inventory.parse({ ...core, [part]: [{ count: -1 }] })).toEqual(core);
  },
);
