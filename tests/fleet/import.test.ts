import { MAX_IMPORT_BYTES } from '@sublet/schemas/http/device-import';
import { sql } from 'kysely';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type App, startApp } from '../support/app.ts';
import { connectDevice } from '../support/device.ts';
import { enrol, idsIn, readDevice, statusesOf } from './helpers.ts';

let app: App;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const importFile = (file, query = '') => app.api.send('POST', `/devices/import?${query}`, file);
const total = async () => (await app.api.get('/devices')).total;

describe('an import', () => {
  test('enrols devices that can connect, with the defaults it is given', async () => {
    await app.api.post('/fleets', { id: 'yard', name: 'Yard' });
    const file = Buffer.from(
      '\ufeffStock\r\nID;Name;Fleet;Tags\r\n0012;Łódź;;roof\r\n0013;;Default;\r\n',
      'utf16le',
    );
    const { status, body } = await importFile(file, 'fleet=yard&tags=new,batch&simulated=true');
    expect(status).toBe(201);
    expect(await readDevice(app, '0012')).toMatchObject({
      name: 'Łódź',
      fleet: 'yard',
      tags: ['batch', 'new', 'roof'],
      simulated: true,
    });
    expect(await readDevice(app, '0013')).toMatchObject({ name: null, fleet: 'default' });

    const device = await connectDevice(body.mqttUrl, body.devices[1]);
    await device.report({ epoch: 'e1', seq: 1, elapsedMs: 1, tasks: [] });
    expect((await readDevice(app, '0013')).lastSeenAt).not.toBeNull();
    await device.end();
  });

  test('names every bad row as its preview does, and enrols nothing', async () => {
    await enrol(app, { id: 'known' });
    const before = await total();
    const file = 'id,fleet\n00:11:22:AA:BB:CC,\nknown,\n\n0011.22aa.bbcc,\nfine,none\n';

    const preview = await app.api.post('/devices/import/preview', file);
    expect(preview).toMatchObject({ rowCount: 4, validCount: 1, rows: [{ id: '001122aabbcc' }] });
    const { status, body } = await importFile(file);
    expect(status).toBe(422);
    expect(body.errors).toEqual(preview.problems);
    expect(body.errors).toMatchObject([
      { row: 3, field: 'id' },
      { row: 5, field: 'id', message: expect.stringContaining('row 2') },
      { row: 6, field: 'fleet' },
    ]);
    expect(await total()).toBe(before);
  });

  test('that races another for some ids wins whole or loses whole', async () => {
    const shared = Array.from({ length: 40 }, (_, index) => `shared-${index}`);
    const answers = await Promise.all([
      importFile(['id', 'only-1', ...shared].join('\n')),
      importFile(['id', 'only-2', ...shared.toReversed()].join('\n')),
    ]);
    expect(statusesOf(answers)).toEqual([201, 422]);
    expect(idsIn(await app.api.get('/devices?search=only-'))).toHaveLength(1);
  });

  test('is undone when its caller leaves, since nobody would have the keys', async () => {
    const leaving = new AbortController();
    const waitingForLock = async () =>
      (
        await sql`SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'`.execute(
          app.db,
        )
      ).rows.length;

    await app.db.transaction().execute(async (blocker) => {
      await blocker.selectFrom('fleets').select('id').forUpdate().execute();
      const request = fetch(`${app.url()}/api/v1/devices/import`, {
        method: 'POST',
        headers: { Authorization: `Bearer ${app.token}` },
        body: 'id\nleft-1',
        signal: leaving.signal,
      });
      await expect.poll(waitingForLock).toBe(1);
      leaving.abort();
      await expect(request).rejects.toThrow();
      await total();
    });
    expect((await importFile('id\nleft-1')).status).toBe(201);
  });

  test('refuses a file over the limit', async () => {
    expect((await importFile(Buffer.alloc(MAX_IMPORT_BYTES + 1, 'a'))).status).toBe(413);
  });
});

test('an export is inert in a spreadsheet, and imports into another installation', async () => {
  await enrol(app, { id: '-007', name: '=1+1', tags: ['-x', 'moving'] });
  await enrol(app, { id: '000000000012', name: 'Hall; "east", 2', tags: ['moving'] });
  await enrol(app, { id: '-a', name: 'キマイ', tags: ['moving'] });
  const file = await app.api.get('/devices.csv?tag=moving');
  expect(file).toContain("'=1+1");

  const labelsIn = async ({ api }) =>
    (await api.get('/devices?tag=moving')).items.map(({ id, name, tags }) => ({ id, name, tags }));
  const other = await startApp();
  try {
    expect((await other.api.post('/devices/import', file)).devices).toHaveLength(3);
    expect(await labelsIn(other)).toEqual(await labelsIn(app));
  } finally {
    await other.stop();
  }
});
