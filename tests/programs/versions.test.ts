import { relistPrograms } from '@sublet/api/programs/relist';
import { shrinkReservations } from '@sublet/api/programs/shrink';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { addHost, approved, decide, imageOf, mailAbout, taskOnHost } from './fixture.ts';

let app;

beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const read = ({ id }) => app.api.get(`/programs/${id}`);
const idsOf = (...programs) => programs.map(({ id }) => id);

test('the one in use stays listed, with its memory, until no device runs it', async () => {
  const host = await taskOnHost(app, 'old');
  const first = await approved(app, 'old', 'memoryBytes=8192&stackBytes=8192');
  await host.runs(first);
  await expect.poll(() => read(first)).toMatchObject({ state: 'running' });
  const newer = [];
  for (let n = 0; n < 5; n++) newer.unshift(await approved(app, 'old'));

  await shrinkReservations(app.db, new Date());
  expect(await host.desiredTask()).toMatchObject({
    programs: idsOf(...newer.slice(0, 3), first),
    stackBytes: 8192,
    memoryBytes: 8192,
  });

  await host.runs(newer[0]);
  await expect.poll(() => read(first)).toMatchObject({ state: 'superseded' });
  await shrinkReservations(app.db, new Date());
  expect(await host.desiredTask()).toMatchObject({
    programs: idsOf(...newer.slice(0, 3)),
    stackBytes: 4096,
    memoryBytes: 1024,
  });

  await decide(app, first, 'restore');
  expect(await host.desiredTask()).toMatchObject({
    programs: idsOf(first, ...newer.slice(0, 3)),
    memoryBytes: 8192,
  });
});

test('an older one outlasts a trial, and comes back for an image that needs it', async () => {
  const host = await taskOnHost(app, 'back');
  const first = await approved(app, 'back', 'memoryBytes=8192');
  const earlier = imageOf('7', first);
  await app.api.post('/fleets/default/images', earlier);
  const second = await approved(app, 'back');
  await host.says(second.id, 'ready', { onTrial: true });
  await expect.poll(() => read(second)).toMatchObject({ state: 'running' });
  await app.api.post('/fleets/default/images', imageOf('8', second));
  const both = { programs: idsOf(second, first), memoryBytes: 8192 };
  async function afterUpkeep(program, state, image) {
    const version = `${state} ${Object.keys(image).join()}`;
    await host.says(program, state, { ...image, version });
    await expect
      .poll(() => app.api.get('/devices/back-0/update'))
      .toMatchObject({ running: { version } });
    await relistPrograms(app.db, new Date());
    await shrinkReservations(app.db, new Date());
    return host.desiredTask();
  }

  expect(await afterUpkeep(second.id, 'ready', { onTrial: true })).toMatchObject(both);
  const shrunk = { programs: idsOf(second), memoryBytes: 1024 };
  expect(await afterUpkeep(second.id, 'ready', {})).toMatchObject(shrunk);
  expect(await afterUpkeep(null, 'no_program', { digest: earlier.digest })).toMatchObject(both);

  await decide(app, first, 'revoke', { reason: 'It miscounts.' });
  expect(await afterUpkeep(null, 'no_program', { digest: earlier.digest })).toMatchObject(shrunk);
});

test('an older one that does not fit stays out, until there is room', async () => {
  const host = await taskOnHost(app, 'tight');
  const first = await approved(app, 'tight', 'memoryBytes=16384');
  const earlier = imageOf('5', first);
  await app.api.post('/fleets/default/images', earlier);
  const second = await approved(app, 'tight');
  await app.api.post('/fleets/default/images', imageOf('6', second));
  await shrinkReservations(app.db, new Date());
  await app.api.post('/fleets', { id: 'tight', name: 'Tight' });
  await app.api.patch('/fleets/tight/capacity', { memoryBytes: 8192 });
  await app.api.patch('/devices/tight-0', { fleet: 'tight' });
  await host.says(null, 'no_program', { digest: earlier.digest });
  await expect.poll(() => app.api.get('/devices/tight-0/update')).toHaveProperty('running.version');

  await relistPrograms(app.db, new Date());
  expect(await host.desiredTask()).toMatchObject({ programs: idsOf(second), memoryBytes: 1024 });

  await app.api.patch('/fleets/tight/capacity', { memoryBytes: 65_536 });
  await relistPrograms(app.db, new Date());
  expect(await host.desiredTask()).toMatchObject({ programs: idsOf(second, first) });
});

test('a fifth is refused while devices run four others', async () => {
  await addTasks(app, 'many');
  for (let n = 0; n < 4; n++) {
    const [host, program] = [await addHost(app, `many-${n}`, 'many'), await approved(app, 'many')];
    await host.runs(program);
    await expect.poll(() => read(program)).toMatchObject({ state: 'running' });
  }
  await expect(approved(app, 'many')).rejects.toThrow('Devices still run 4 other programs');
});

test('revoking falls back to an earlier program that needs no more room', async () => {
  const host = await taskOnHost(app, 'bad');
  const small = await approved(app, 'bad');
  await approved(app, 'bad', 'memoryBytes=9000');
  const bad = await approved(app, 'bad', 'memoryBytes=2048');

  await decide(app, bad, 'revoke', { reason: 'It crashes' });
  expect(await host.desiredTask()).toMatchObject({ programs: [small.id], memoryBytes: 1024 });
  expect((await decide(app, bad, 'restore')).status).toBe(409);
  await decide(app, small, 'revoke', { reason: 'This too' });
  expect((await host.desiredTask()).programs).toEqual([]);
  expect((await mailAbout(app, small)).at(-1)).toContain('has no program now');
});

test('crashes are grouped by program', async () => {
  const host = await taskOnHost(app, 'crashy');
  const [v1, v2] = [await approved(app, 'crashy'), await approved(app, 'crashy', 'label=v2')];
  const crash = (id, program, trap) => ({ id, kind: 'crash', task: 'crashy', program, trap });
  await host.confirm({
    events: [
      crash(1, v1.id, 'unreachable'),
      crash(2, v2.id, 'stack_overflow'),
      crash(3, v2.id, 'out_of_bounds'),
    ],
  });

  await expect
    .poll(async () => (await app.api.get('/crashes')).items)
    .toMatchObject([
      {
        task: 'crashy',
        program: v2.id,
        programLabel: 'v2',
        crashes: 2,
        lastTrap: 'out_of_bounds',
      },
      { task: 'crashy', program: v1.id, crashes: 1, devices: 1, lastTrap: 'unreachable' },
    ]);
});
