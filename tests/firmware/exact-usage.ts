import { expect } from 'vitest';
import { countedTicks } from '../metering/fixture.ts';
import type { App } from '../support/app.ts';
import { eventually, type watchDevice } from './fixture.ts';

type Watched = ReturnType<typeof watchDevice>;

export function bannedOn(watched: Watched): string[] {
  return watched.latest()?.banned?.map(({ task }) => task) ?? [];
}

/** Bans hold the counters still, so that the two sides can be compared. */
export async function expectExactUsage(app: App, id: string, watched: Watched, tasks: string[]) {
  for (const task of tasks) {
    if (bannedOn(watched).includes(task)) continue;
    await app.api.post('/bans', { reason: 'A test', task, device: id });
  }
  await eventually(() => expect(bannedOn(watched)).toEqual(expect.arrayContaining(tasks)));

  for (const task of tasks) {
    const ticks = watched.ticksOf(task);
    expect(ticks).toBeGreaterThan(0);
    await eventually(async () => {
      expect(await countedTicks(app, `device=${id}&task=${task}`)).toBe(ticks);
      expect(await countedTicks(app, `device=${id}&tenant=${task}-co`)).toBe(ticks);
    });
  }
}
