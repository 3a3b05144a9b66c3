import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addDevice, addTasks, report } from './fixture.ts';

let app;
beforeAll(async () => {
  app = await startApp();
  await addTasks(app, 'air');
});
afterAll(() => app.stop());

async function watch(role) {
  const { id, token } = await app.api.post('/tokens', { name: 'watcher', ...role });
  const headers = { Authorization: `Bearer ${token}` };
  const response = await fetch(`${app.url()}/api/v1/live`, { headers });
  const stream = { id, text: '', ended: false };
  const collect = new WritableStream({ write: (text) => void (stream.text += text) });
  const finish = () => (stream.ended = true);
  response.body.pipeThrough(new TextDecoderStream()).pipeTo(collect).then(finish, finish);
  return stream;
}

test('a stream tells each role what it may know, and ends with its token', async () => {
  const device = await addDevice(app, 'watched', ['air']);
  const viewer = await watch({ role: 'viewer' });
  const tenant = await watch({ role: 'tenant', tenant: 'air-co' });
  await device.report(report(1, 60_000, { air: 5, ghost: 5 }));

  await expect.poll(() => viewer.text).toContain('"holds"');
  await expect.poll(() => tenant.text).toContain('"usage"');
  await app.api.delete(`/tokens/${tenant.id}`);
  await expect.poll(() => tenant.ended).toBe(true);

  expect(tenant.text).not.toMatch(/holds|devices|audit/);
  expect(viewer.ended).toBe(false);
});
