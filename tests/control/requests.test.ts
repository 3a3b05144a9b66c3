import { MAX_OPEN_REQUESTS } from '@sublet/schemas/http/requests';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { addTask, enrol, idsIn, refusal, statusesOf } from '../fleet/helpers.ts';
import { startApp } from '../support/app.ts';
import { addUser } from '../support/people.ts';
import { addFleet, addSizedTask, hostsOf } from './placing.ts';

let app;
beforeAll(async () => {
  app = await startApp();
});
afterAll(() => app.stop());

async function addAsker() {
  const { task, tenant } = await addTask(app);
  const { email, createToken } = await addUser(app, 'tenant', tenant);
  const { api } = await createToken();
  const ask = (body) => api.send('POST', '/requests', { task, ...body });
  return { task, tenant, email, api, ask };
}

const FOR_PRIORITY = { kind: 'tier', tier: 'priority' };
const answer = ({ id }, verb, body = {}) => app.api.send('POST', `/requests/${id}/${verb}`, body);
const mailAbout = ({ id }) =>
  app.db.selectFrom('mail_outbox').selectAll().where('about', '=', id).execute();

/** Three devices that are open to requests. A stranger fills the first. */
async function addOpenFleet() {
  const { fleet, devices } = await addFleet(app, 3, { taskSlots: 1, openToRequests: true });
  const stranger = await addTask(app);
  await app.api.post('/placements', { task: stranger.task, device: devices[0] });
  return { fleet, devices };
}

test('an approved tier is applied, and the tenant is mailed', async () => {
  const { task, email, api, ask } = await addAsker();
  const { body: request } = await ask({ ...FOR_PRIORITY, note: 'Launch week' });
  const open = await app.api.get(`/requests?state=open&task=${task}`);
  expect(open).toMatchObject({ total: 1, items: [{ note: 'Launch week', taskTier: 'standard' }] });
  expect(await ask({ kind: 'tier', tier: 'spot' })).toMatchObject(refusal(409, 'tier'));

  await answer(request, 'approve');
  expect((await api.get(`/tasks/${task}`)).tier).toBe('priority');
  expect(await api.get(`/requests/${request.id}`)).toMatchObject({
    state: 'approved',
    closedBy: null,
  });
  expect(await mailAbout(request)).toMatchObject([
    { recipients: [email], subject: `Your request for ${task} was approved` },
  ]);
  expect(await ask(FOR_PRIORITY)).toMatchObject(refusal(409, 'tier'));
  expect(await ask({ kind: 'tier', tier: 'none' })).toMatchObject(refusal(422, 'tier'));
});

test('a refusal needs a reason, which the tenant gets', async () => {
  const { task, api, ask } = await addAsker();
  const { body: request } = await ask(FOR_PRIORITY);
  expect(await answer(request, 'decline')).toMatchObject(refusal(422, 'reason'));

  await answer(request, 'decline', { reason: 'Full until March' });
  expect((await api.get(`/requests/${request.id}`)).reason).toBe('Full until March');
  expect((await mailAbout(request))[0].body).toContain('> Full until March');
  expect((await api.get(`/tasks/${task}`)).tier).toBe('standard');
});

test('a tenant sees how many devices of an open fleet have room, and nothing else', async () => {
  const { task, api, ask } = await addAsker();
  const [{ fleet }, closed] = [await addOpenFleet(), await addFleet(app, 1)];

  const { items } = await api.get(`/tasks/${task}/offers`);
  expect(items.filter((offer) => [fleet, closed.fleet].includes(offer.fleet))).toEqual([
    { fleet, name: fleet, chip: 'esp32s3', deepSleeps: false, devicesWithRoom: 2, placed: 0 },
  ]);
  for (const hidden of [closed.fleet, 'none']) {
    const { body } = await ask({ kind: 'place', fleet: hidden });
    expect(body.detail).toBe(`fleet: no fleet "${hidden}" is open to requests`);
  }
});

test("another tenant's tasks and requests do not exist", async () => {
  const [owner, other] = [await addAsker(), await addAsker()];
  const { body: request } = await owner.ask(FOR_PRIORITY);

  expect(idsIn(await other.api.get(`/requests?tenant=${owner.tenant}`))).toEqual([]);
  expect((await other.api.get('/requests')).total).toBe(0);
  expect(await other.ask({ ...FOR_PRIORITY, task: owner.task })).toMatchObject(
    refusal(422, 'task'),
  );
  const answers = await Promise.all([
    other.api.send('GET', `/requests/${request.id}`),
    other.api.send('POST', `/requests/${request.id}/withdraw`),
    other.api.send('GET', `/tasks/${owner.task}/offers`),
  ]);
  expect(statusesOf(answers)).toEqual([404, 404, 404]);
});

test('a number of devices is placed where it fits, and never more than was asked', async () => {
  const { fleet, devices } = await addOpenFleet();
  const [first, second, third] = [await addAsker(), await addAsker(), await addAsker()];
  const askFor = async ({ ask }, count) =>
    (await ask({ kind: 'place', fleet, devices: count })).body;

  const one = await askFor(first, 1);
  expect(await answer(one, 'approve', { devices: 2 })).toMatchObject(refusal(422, 'devices'));
  expect((await answer(one, 'approve')).body.placed).toBe(1);
  expect(await hostsOf(app, first.task)).toEqual([devices[1]]);
  expect((await answer(await askFor(second, 5), 'approve')).body.placed).toBe(1);

  const tooLate = await askFor(third, 1);
  expect((await answer(tooLate, 'approve')).body.detail).toContain('0 of 1 task slots free');
  expect((await app.api.get(`/requests/${tooLate.id}`)).state).toBe('open');
  expect(await mailAbout(tooLate)).toEqual([]);
});

test('a whole fleet becomes a standing placement, once every device has room', async () => {
  const { fleet, devices } = await addOpenFleet();
  const { task, ask } = await addAsker();
  const { body: request } = await ask({ kind: 'place', fleet });
  expect(await answer(request, 'approve')).toMatchObject(refusal(409, 'fleet'));

  await app.api.patch(`/fleets/${fleet}/capacity`, { taskSlots: 2 });
  expect((await answer(request, 'approve')).body.placed).toBe(3);
  const { id: later } = await enrol(app, { fleet });
  await expect.poll(() => hostsOf(app, task)).toEqual([later, ...devices]);
  expect(await ask({ kind: 'place', fleet })).toMatchObject(refusal(409, 'fleet'));
});

test('answers and a withdrawal at once close a request once', async () => {
  const { fleet } = await addOpenFleet();
  const { task, api, ask } = await addAsker();
  const { body: request } = await ask({ kind: 'place', fleet, devices: 1 });

  const answers = await Promise.all([
    answer(request, 'approve'),
    answer(request, 'approve'),
    answer(request, 'decline', { reason: 'No' }),
    api.send('POST', `/requests/${request.id}/withdraw`),
  ]);
  expect(statusesOf(answers)).toEqual([200, 409, 409, 409]);
  const { state } = await api.get(`/requests/${request.id}`);
  expect(await hostsOf(app, task)).toHaveLength(state === 'approved' ? 1 : 0);
  expect(await mailAbout(request)).toHaveLength(state === 'withdrawn' ? 0 : 1);
});

test('open requests are limited even in a race, and withdrawing or archiving frees one', async () => {
  const { tenant, api, ask } = await addAsker();
  const tasks = await Promise.all(
    Array.from({ length: MAX_OPEN_REQUESTS + 2 }, () =>
      addSizedTask(app, { codeBytes: 1 }, tenant),
    ),
  );
  const answers = await Promise.all(tasks.map((task) => ask({ ...FOR_PRIORITY, task })));
  expect(statusesOf(answers)).toEqual([...Array(MAX_OPEN_REQUESTS).fill(201), 409, 409]);

  const [withdrawn, archived] = (await api.get('/requests?state=open')).items;
  await api.post(`/requests/${withdrawn.id}/withdraw`);
  await app.api.post(`/tasks/${archived.task}/archive`);
  expect((await api.get('/requests?state=withdrawn')).total).toBe(2);
  expect((await answer(archived, 'approve')).status).toBe(409);
  expect((await ask(FOR_PRIORITY)).status).toBe(201);
});
