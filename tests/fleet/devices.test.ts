import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { type App, startApp } from '../support/app.ts';
import { connectDevice } from '../support/device.ts';
import { addTask, enrol, idsIn, readDevice, refusal, uniqueId } from './helpers.ts';

let app: App;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

const found = async (query) => idsIn(await app.api.get(`/devices?${query}`));

describe('enrolment', () => {
  test('gives a MAC address one id, however it is spelt', async () => {
    const device = await enrol(app, { id: '00:11:22:AA:BB:CC', unknown: true });
    expect(device).toMatchObject({ id: '001122aabbcc', mqttUrl: app.config.deviceMqttUrl });
    expect(await readDevice(app, '0011.22aa.bbcc')).toMatchObject({
      presence: 'never',
      fleet: 'default',
      certificates: [{ serial: device.serial, state: 'valid' }],
    });
    expect(await app.api.send('POST', '/devices', { id: '00-11-22-aa-bb-cc' })).toMatchObject(
      refusal(409, 'id'),
    );
    expect(await found('search=22:AA:B')).toEqual([device.id]);
  });

  test('keeps no copy of the key', async () => {
    const { credentials } = await enrol(app);
    const stored = await Promise.all(
      ['audit_log', 'device_certificates', 'devices'].map((table) =>
        app.db.selectFrom(table).selectAll().execute(),
      ),
    );
    const [, , secretLine] = credentials.key.split('\n');
    expect(secretLine).toHaveLength(64);
    expect(JSON.stringify(stored)).not.toContain(secretLine);
  });

  test.each([
    ['fleet', { fleet: 'none' }],
    ['csr', { csr: 'not a request' }],
    ['name', { name: 'a\0b' }],
  ])('leaves nothing behind when the %s is bad', async (field, fields) => {
    expect(await app.api.send('POST', '/devices', { id: 'bad', ...fields })).toMatchObject(
      refusal(422, field),
    );
    expect((await app.api.send('GET', '/devices/bad')).status).toBe(404);
  });

  test.each(['export', 'import', 'bulk'])('allows the id %s', async (id) => {
    await enrol(app, { id });
    expect((await readDevice(app, id)).id).toBe(id);
  });
});

describe('the list', () => {
  beforeAll(async () => {
    for (const [id, name] of [
      ['p3', 'apple'],
      ['p1', 'Zebra'],
      ['p4', 'Apple'],
      ['p2', null],
    ]) {
      await enrol(app, { id, name, tags: ['paged'] });
    }
    const seen = await connectDevice(
      app.config.deviceMqttUrl,
      await enrol(app, { id: 'p0', tags: ['paged'] }),
    );
    await seen.report({ epoch: 'e1', seq: 1, elapsedMs: 1, tasks: [] });
    await seen.end();
  });

  async function walk(query) {
    const ids = [];
    let cursor = '';
    do {
      const page = await app.api.get(`/devices?tag=paged&limit=2&${query}${cursor}`);
      expect(page.total).toBe(5);
      ids.push(...idsIn(page));
      cursor = page.nextCursor && `&cursor=${page.nextCursor}`;
    } while (cursor);
    return ids;
  }

  test.each([
    ['id', ['p0', 'p1', 'p2', 'p3', 'p4']],
    ['name', ['p3', 'p4', 'p0', 'p2', 'p1']],
    ['enrolled', ['p3', 'p1', 'p4', 'p2', 'p0']],
    ['lastSeen', ['p1', 'p2', 'p3', 'p4', 'p0']],
  ])('pages by %s in both directions', async (sort, ids) => {
    expect(await walk(`sort=${sort}`)).toEqual(ids);
    expect(await walk(`sort=${sort}&order=desc`)).toEqual(ids.toReversed());
  });

  test("refuses another ordering's cursor", async () => {
    const { nextCursor } = await app.api.get('/devices?limit=1');
    expect(await app.api.send('GET', `/devices?sort=enrolled&cursor=${nextCursor}`)).toMatchObject(
      refusal(422, 'cursor'),
    );
  });

  test('filters by what a device has reported', async () => {
    const tag = uniqueId('tag');
    const { task, tenant } = await addTask(app);
    const quiet = await enrol(app, { tags: [tag] });
    const troubled = await enrol(app, { tags: [tag], simulated: true });
    await app.api.post('/placements', { task, device: troubled.id });

    const device = await connectDevice(troubled.mqttUrl, troubled);
    await device.publish('report', 'not JSON');
    await device.report({
      epoch: 'e1',
      seq: 1,
      elapsedMs: 1000,
      time: 5,
      tasks: [{ task: 'unplaced', tier: 'spot', ticks: 10 }],
      banned: [{ task, cause: 'crash' }],
    });

    for (const flag of ['simulated', 'clockFlagged', 'banned', 'refused', 'held']) {
      expect(await found(`tag=${tag}&${flag}=true`), flag).toEqual([troubled.id]);
      expect(await found(`tag=${tag}&${flag}=false`), flag).toEqual([quiet.id]);
    }
    expect(await found(`tag=${tag}&presence=never`)).toEqual([quiet.id]);
    expect(await found(`tenant=${tenant}&banned=true`)).toEqual([troubled.id]);
    expect(await readDevice(app, troubled.id)).toMatchObject({ taskCount: 1, bannedCount: 1 });
    expect(await app.api.get(`/tasks/${task}`)).toMatchObject({ deviceCount: 1, bannedCount: 1 });
    expect((await app.api.get(`/placements?task=${task}`)).items).toMatchObject([{ banned: true }]);
    await device.end();
  });
});

describe('a bulk change', () => {
  const bulk = (body) => app.api.send('POST', '/devices/bulk', body);

  test('tags, moves and archives the selection and nothing else', async () => {
    await app.api.post('/fleets', { id: 'yard', name: 'Yard' });
    const ids = [(await enrol(app, { tags: ['old', 'site'] })).id, (await enrol(app)).id].sort();
    const devices = { filter: { tag: 'site' } };

    expect((await bulk({ action: 'addTags', devices: { ids }, tags: ['Site'] })).body).toEqual({
      selected: 2,
      changed: 1,
    });
    await bulk({ action: 'removeTags', devices, tags: ['old'] });
    await bulk({ action: 'move', devices, fleet: 'yard' });
    expect(await found('fleet=yard')).toEqual(ids);
    const { items: tags } = await app.api.get('/tags');
    expect(tags).toContainEqual({ id: 'site', deviceCount: 2 });
    expect(tags.map(({ id }) => id)).not.toContain('old');

    await bulk({ action: 'archive', devices });
    expect(await found('fleet=yard')).toEqual([]);
    expect(await found('archived=true')).toEqual(ids);
  });

  test('refuses a misspelt filter, which would otherwise match every device', async () => {
    const answer = await bulk({ action: 'archive', devices: { filter: { tags: 'site' } } });
    expect(answer).toMatchObject(refusal(422, 'devices.filter.tags'));
  });

  test('changes nothing if one device would have too many tags', async () => {
    const full = await enrol(app, { tags: Array.from({ length: 32 }, (_, index) => `t${index}`) });
    const other = await enrol(app);
    const answer = await bulk({
      action: 'addTags',
      devices: { ids: [full.id, other.id] },
      tags: ['more'],
    });
    expect(answer).toMatchObject(refusal(422, 'tags'));
    expect((await readDevice(app, other.id)).tags).toEqual([]);
  });
});
