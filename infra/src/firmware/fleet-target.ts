import { pageOf } from '@sublet/schemas/http/common';
import { type Chip, fleet as fleetSchema } from '@sublet/schemas/http/fleets';
import { fleetVersions } from '@sublet/schemas/http/releases';
import { z } from 'zod';
import type { ApiClient } from '../system/api-client.ts';
import { StackError } from '../system/errors.ts';
import { type Target, TARGETS } from './image.ts';

async function chipOf(api: ApiClient, fleet: string): Promise<Chip> {
  let query: Record<string, string> = { limit: '1000' };
  for (;;) {
    const { items, nextCursor } = pageOf(fleetSchema).parse(await api.get('/fleets', query));
    const found = items.find(({ id }) => id === fleet);
    if (found) return found.chip;
    if (nextCursor === null) throw new StackError(`There is no fleet "${fleet}".`);
    query = { ...query, cursor: nextCursor };
  }
}

async function isVirtual(api: ApiClient, fleet: string): Promise<boolean> {
  const answer = await api.get('/firmware-versions');
  const { fleets } = z.object({ fleets: z.array(fleetVersions) }).parse(answer);
  const versions = fleets.find((each) => each.fleet === fleet)?.versions ?? [];
  return versions.length > 0 && versions.every(({ chip }) => chip === 'linux');
}

/** By default `linux` if every device that has reported is virtual, or else the fleet's chip. */
export async function chooseTarget(api: ApiClient, fleet: string, asked?: Target): Promise<Target> {
  if (asked === 'linux') return asked;
  const chip = await chipOf(api, fleet);
  if (asked === undefined && (await isVirtual(api, fleet))) return 'linux';

  const target = TARGETS.find((each) => each === chip);
  if (!target) {
    throw new StackError(
      `The fleet ${fleet} has the chip ${chip}, and the firmware builds for ${TARGETS.join(', ')}.`,
    );
  }
  if (asked === undefined || asked === target) return target;
  throw new StackError(
    `The fleet ${fleet} has the chip ${chip}, so its boards could not run an image for ${asked}.`,
  );
}
