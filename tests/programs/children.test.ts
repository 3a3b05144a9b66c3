import { shrinkReservations } from '@sublet/api/programs/shrink';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTasks } from '../metering/fixture.ts';
import { startApp } from '../support/app.ts';
import { approved, decide, taskOnHost, upload } from './fixture.ts';
import { programSaying } from './modules.ts';

let app;

beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const revoke = (program) => decide(app, program, 'revoke', { reason: 'Done with' });

async function sizesOf(task) {
  const { stackBytes, memoryBytes, codeBytes } = await app.api.get(`/tasks/${task}`);
  return { stackBytes, memoryBytes, codeBytes };
}

test("a child adds its stacks and code to its task's, through every decision", async () => {
  const host = await taskOnHost(app, 'family');
  const main = await approved(app, 'family', 'memoryBytes=4096');
  const { codeBytes } = main;
  const first = await upload(app.api, 'family', 'child=worker&copies=2&stackBytes=1024');
  const withFirst = { stackBytes: 4096 + 2 * 4096, memoryBytes: 4096, codeBytes: 2 * codeBytes };
  expect((await app.api.get(`/programs/${first.id}/review`)).after).toEqual(withFirst);
  await decide(app, first, 'approve');
  expect(await sizesOf('family')).toEqual(withFirst);

  const { fleet } = await app.api.get('/devices/family-0');
  const held = [main, first].map(({ id }) => ({ id, flashBytes: 900 }));
  expect((await app.api.get(`/fleets/${fleet}/programs`)).programs).toMatchObject([
    { id: main.id },
    { id: first.id },
  ]);
  const image = { target: 'linux', version: '1', digest: 'a'.repeat(64), programs: held };
  await app.api.post(`/fleets/${fleet}/images`, image);

  // Devices go on with the released version, so its stacks stay.
  const second = await approved(app, 'family', 'child=worker&stackBytes=512');
  await expect.poll(host.desiredTask).toMatchObject({
    programs: [main.id],
    stackBytes: withFirst.stackBytes,
    childStackBytes: 8192,
    children: [{ name: 'worker', programs: [second.id, first.id], stackBytes: 1024 }],
  });
  expect(await app.api.get(`/programs/${first.id}`)).toMatchObject({ state: 'superseded' });

  await revoke(first);
  await approved(app, 'family', 'stackBytes=8192&memoryBytes=4096');
  expect(await sizesOf('family')).toEqual({ ...withFirst, stackBytes: 8192 + 512 + 3072 });
  await revoke(second);
  expect(await sizesOf('family')).toEqual({ stackBytes: 8192, memoryBytes: 4096, codeBytes });
  await expect.poll(host.desiredTask).not.toHaveProperty('children');
});

test('a child does not stop the reservation for an old main program from shrinking', async () => {
  const host = await taskOnHost(app, 'shrinking');
  await host.runs(await approved(app, 'shrinking', 'stackBytes=8192'));
  const smaller = await approved(app, 'shrinking', 'stackBytes=2048');
  await approved(app, 'shrinking', 'child=worker&stackBytes=1024');
  expect(await sizesOf('shrinking')).toMatchObject({ stackBytes: 8192 + 4096 });

  await host.runs(smaller);
  await shrinkReservations(app.db, new Date());
  expect(await sizesOf('shrinking')).toMatchObject({ stackBytes: 2048 + 4096 });
});

test('children that could not run are refused, with the cause', async () => {
  await addTasks(app, 'limited');
  const refusal = async (answer) => JSON.stringify((await answer).body);
  const uploadWith = (query) =>
    app.api.send('POST', `/tasks/limited/programs?${query}`, programSaying('refused'));
  expect(await refusal(uploadWith('copies=2'))).toContain('only for a child');
  expect(await refusal(uploadWith('child=No Good'))).toContain('lower-case');

  const early = await upload(app.api, 'limited', 'child=many&copies=8&stackBytes=256');
  expect(await refusal(decide(app, early, 'approve'))).toContain('no main program');
  await approved(app, 'limited');
  await decide(app, early, 'approve');
  const ninth = await upload(app.api, 'limited', 'child=more');
  expect(await refusal(decide(app, ninth, 'approve'))).toContain('8 copies in all');
  const squeezed = app.api.send('PATCH', '/tasks/limited', { stackBytes: 4096 });
  expect(await refusal(squeezed)).toContain("the task's children take");
});
