import { routes } from '@sublet/api/routes';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';
import { addTenants, addUser } from '../support/people.ts';

const MANUFACTURER = ['manufacturer'];
const OPERATORS = [...MANUFACTURER, 'operator'];
const STAFF = [...OPERATORS, 'viewer'];
const SIGNED_IN = [...STAFF, 'tenant'];
const BOTH_PARTIES = [...MANUFACTURER, 'tenant'];
const ANYONE = [...SIGNED_IN, 'nobody'];

/** Written from what each role is for, and not from the permission table that it checks. */
const whoMay = {
  'GET /openapi.json': ANYONE,
  'POST /session': ANYONE,
  'GET /session/methods': ANYONE,
  'GET /session/oidc/start': ANYONE,
  'GET /session/oidc/callback': ANYONE,
  'POST /invitations/inspect': ANYONE,
  'POST /invitations/accept': ANYONE,

  'GET /live': SIGNED_IN,
  'GET /session': SIGNED_IN,
  'DELETE /session': SIGNED_IN,
  'PUT /session/password': SIGNED_IN,
  'GET /tokens': SIGNED_IN,
  'POST /tokens': SIGNED_IN,
  'DELETE /tokens/{id}': SIGNED_IN,

  'GET /users': MANUFACTURER,
  'POST /users': MANUFACTURER,
  'POST /users/{id}/invitation': MANUFACTURER,
  'PATCH /users/{id}': MANUFACTURER,
  'DELETE /users/{id}': MANUFACTURER,
  'DELETE /users/{id}/identity': MANUFACTURER,
  'GET /audit': MANUFACTURER,
  'GET /status': ANYONE,
  'GET /system': MANUFACTURER,
  'GET /retention': MANUFACTURER,
  'PUT /retention': MANUFACTURER,

  'GET /tenants': SIGNED_IN,
  'GET /tenants/{id}': SIGNED_IN,
  'POST /tenants': MANUFACTURER,
  'PATCH /tenants/{id}': MANUFACTURER,
  'POST /tenants/{id}/archive': MANUFACTURER,
  'POST /tenants/{id}/restore': MANUFACTURER,

  'GET /rollouts': STAFF,
  'GET /rollouts/{id}': STAFF,
  'GET /rollouts/{id}/devices': STAFF,
  'GET /rollouts/{id}/history': STAFF,
  'GET /devices/{id}/update': STAFF,
  'GET /fleets/{id}/release': STAFF,
  'POST /rollouts': OPERATORS,
  'POST /rollouts/preview': OPERATORS,
  'POST /rollouts/{id}/pause': OPERATORS,
  'POST /rollouts/{id}/resume': OPERATORS,
  'POST /rollouts/{id}/approve': OPERATORS,
  'POST /rollouts/{id}/abort': OPERATORS,
  'POST /rollouts/{id}/retry': OPERATORS,
  'POST /rollouts/{id}/return': OPERATORS,
  'POST /rollouts/{id}/return/preview': OPERATORS,
  'POST /devices/{id}/update/end-rest': OPERATORS,

  'GET /devices/{id}/desired': STAFF,
  'GET /bans': SIGNED_IN,
  'GET /bans/{id}': SIGNED_IN,
  'GET /bans/{id}/devices': SIGNED_IN,
  'GET /automatic-bans': SIGNED_IN,
  'GET /crashes': SIGNED_IN,
  'POST /bans': OPERATORS,
  'POST /bans/preview': OPERATORS,
  'POST /bans/{id}/lift': OPERATORS,
  'POST /automatic-bans/clear': OPERATORS,

  'POST /tiers': OPERATORS,
  'PUT /tiers/{id}': OPERATORS,
  'POST /tiers/{id}/preview': OPERATORS,
  'POST /tasks/{id}/preview': OPERATORS,
  'GET /fleets/{id}/settings': STAFF,
  'PUT /fleets/{id}/settings': OPERATORS,
  'POST /fleets/{id}/settings/preview': OPERATORS,
  'GET /fleets/{id}/energy': STAFF,
  'GET /devices/{id}/energy': STAFF,
  'GET /tenants/{id}/energy': SIGNED_IN,

  'GET /tiers': SIGNED_IN,
  'GET /tasks': SIGNED_IN,
  'GET /tasks/{id}': SIGNED_IN,
  'POST /tasks': OPERATORS,
  'PATCH /tasks/{id}': OPERATORS,
  'POST /tasks/{id}/archive': OPERATORS,
  'POST /tasks/{id}/restore': OPERATORS,

  'GET /tasks/{id}/secrets': SIGNED_IN,
  'PUT /tasks/{id}/secrets/{name}': BOTH_PARTIES,
  'DELETE /tasks/{id}/secrets/{name}': BOTH_PARTIES,

  'GET /placements': SIGNED_IN,
  'POST /placements': OPERATORS,
  'POST /placements/{id}/end': OPERATORS,
  'POST /placements/bulk': OPERATORS,

  'GET /alerts': STAFF,
  'POST /alerts/{id}/acknowledge': OPERATORS,
  'PUT /alerts/{id}/silence': OPERATORS,
  'DELETE /alerts/{id}/silence': OPERATORS,
  'GET /alert-settings': STAFF,
  'PUT /alert-settings': OPERATORS,
  'GET /webhooks': MANUFACTURER,
  'POST /webhooks': MANUFACTURER,
  'PATCH /webhooks/{id}': MANUFACTURER,
  'DELETE /webhooks/{id}': MANUFACTURER,
  'POST /webhooks/{id}/secret': MANUFACTURER,
  'POST /webhooks/{id}/test': MANUFACTURER,
  'GET /webhooks/{id}/deliveries': MANUFACTURER,
  'POST /webhooks/{id}/deliveries/{delivery}/resend': MANUFACTURER,

  'GET /standing-placements': STAFF,
  'GET /standing-placements/{id}': STAFF,
  'GET /standing-placements/{id}/gaps': STAFF,
  'POST /standing-placements': OPERATORS,
  'POST /standing-placements/{id}/end': OPERATORS,
  'GET /fleets/{id}/capacity': STAFF,
  'PATCH /fleets/{id}/capacity': OPERATORS,

  'GET /tasks/{id}/offers': SIGNED_IN,
  'GET /requests': SIGNED_IN,
  'GET /requests/{id}': SIGNED_IN,
  'POST /requests': BOTH_PARTIES,
  'POST /requests/{id}/withdraw': BOTH_PARTIES,
  'POST /requests/{id}/approve': OPERATORS,
  'POST /requests/{id}/decline': OPERATORS,

  'GET /programs': SIGNED_IN,
  'GET /programs/{id}': SIGNED_IN,
  'GET /tasks/{id}/programs': SIGNED_IN,
  'POST /tasks/{id}/programs': [...OPERATORS, 'tenant'],
  'GET /programs/{id}/module': [...OPERATORS, 'tenant'],
  'POST /programs/{id}/withdraw': [...OPERATORS, 'tenant'],
  'GET /programs/{id}/review': OPERATORS,
  'POST /programs/{id}/approve': OPERATORS,
  'POST /programs/{id}/reject': OPERATORS,
  'POST /programs/{id}/restore': OPERATORS,
  'POST /programs/{id}/revoke': OPERATORS,
  'GET /grants': SIGNED_IN,
  'POST /grants/{id}/approve': OPERATORS,
  'POST /grants/{id}/refuse': OPERATORS,
  'POST /grants/{id}/revoke': OPERATORS,
  'POST /grants/{id}/agree': ['tenant'],
  'POST /grants/{id}/decline': ['tenant'],
  'POST /grants/{id}/withdraw': ['tenant'],
  'GET /fleets/{id}/programs': STAFF,
  'GET /fleets/{id}/images': STAFF,
  'POST /fleets/{id}/images': OPERATORS,

  // A task's output reaches its tenant alone.
  'GET /tasks/{id}/messages': ['tenant'],
  'GET /tasks/{id}/messages/topics': ['tenant'],
  'GET /tasks/{id}/messages/series': ['tenant'],
  'GET /tasks/{id}/message-webhook': ['tenant'],
  'PUT /tasks/{id}/message-webhook': ['tenant'],
  'DELETE /tasks/{id}/message-webhook': ['tenant'],
  'POST /tasks/{id}/message-webhook/retry': ['tenant'],
  'GET /tasks/{id}/message-quota': SIGNED_IN,
  'PUT /tasks/{id}/message-quota': OPERATORS,

  'POST /images/inspect': STAFF,
  'GET /releases': STAFF,
  'GET /releases/{id}': STAFF,
  'GET /releases/{id}/file': OPERATORS,
  'POST /releases': OPERATORS,
  'POST /releases/{id}/withdraw': OPERATORS,
  'POST /releases/{id}/restore': OPERATORS,
  'GET /firmware-versions': STAFF,
  'GET /release-keys': STAFF,
  'POST /release-keys': MANUFACTURER,
  'POST /release-keys/{id}/retire': MANUFACTURER,

  'GET /fleets': STAFF,
  'POST /fleets': OPERATORS,
  'PATCH /fleets/{id}': OPERATORS,
  'DELETE /fleets/{id}': OPERATORS,

  // A tenant must never learn who shares a device.
  'GET /tags': STAFF,
  'GET /devices': STAFF,
  'GET /devices.csv': STAFF,
  'GET /devices/{id}': STAFF,
  'GET /devices/{id}/state': STAFF,
  'GET /devices/{id}/timeline': STAFF,
  'POST /devices': OPERATORS,
  'PATCH /devices/{id}': OPERATORS,
  'POST /devices/bulk': OPERATORS,
  'GET /devices/{id}/connection': STAFF,
  'GET /fleets/{id}/connection': STAFF,
  'POST /devices/restart': OPERATORS,
  'POST /devices/connection': OPERATORS,
  'POST /devices/connection/preview': OPERATORS,
  'POST /devices/connection/renew': OPERATORS,
  'POST /devices/connection/retry': OPERATORS,
  'POST /devices/connection/withdraw': OPERATORS,
  'POST /devices/import': OPERATORS,
  'POST /devices/import/preview': OPERATORS,
  'POST /devices/{id}/archive': OPERATORS,
  'POST /devices/{id}/restore': OPERATORS,
  'POST /devices/{id}/revoke': OPERATORS,
  'POST /devices/{id}/suspension/lift': OPERATORS,
  'GET /devices/{id}/attestation': STAFF,
  'POST /devices/attestation/check': OPERATORS,
  'POST /devices/attestation/waive': OPERATORS,
  'GET /tasks/{id}/attestation': SIGNED_IN,
  'GET /devices/{id}/certificates/{serial}': STAFF,
  'POST /devices/{id}/certificates': OPERATORS,
  'POST /devices/{id}/certificates/{serial}/revoke': OPERATORS,

  'GET /usage': SIGNED_IN,
  'GET /usage/export': SIGNED_IN,
  'GET /activity': STAFF,
  'GET /overview': STAFF,
  'GET /holds': STAFF,
  'GET /holds/summary': STAFF,
  'POST /holds/review': OPERATORS,

  'POST /prices/preview': SIGNED_IN,
  'POST /plans/preview': SIGNED_IN,
  'GET /plans': SIGNED_IN,
  'GET /plans/{id}': SIGNED_IN,
  'POST /plans': MANUFACTURER,
  'PATCH /plans/{id}': MANUFACTURER,
  'DELETE /plans/{id}': MANUFACTURER,
  'PUT /plans/{id}/versions/{month}': MANUFACTURER,
  'DELETE /plans/{id}/versions/{month}': MANUFACTURER,
  'GET /tenants/{id}/plans': SIGNED_IN,
  'PUT /tenants/{id}/plans/{month}': MANUFACTURER,

  'GET /company': MANUFACTURER,
  'PUT /company': MANUFACTURER,
  'GET /tenants/{id}/billing': BOTH_PARTIES,
  'PUT /tenants/{id}/billing/details': BOTH_PARTIES,
  'PUT /tenants/{id}/billing/budget': BOTH_PARTIES,
  'PUT /tenants/{id}/billing/terms': MANUFACTURER,

  'GET /invoices': BOTH_PARTIES,
  'GET /invoices/{id}': BOTH_PARTIES,
  'GET /receivables': MANUFACTURER,
  'POST /invoices/{id}/payments': MANUFACTURER,
  'DELETE /invoices/{id}/payments/{payment}': MANUFACTURER,
  'POST /invoices/{id}/void': MANUFACTURER,
  'POST /invoices/{id}/credit-notes': MANUFACTURER,
  'GET /disputes': BOTH_PARTIES,
  'POST /invoices/{id}/disputes': BOTH_PARTIES,
  'POST /disputes/{id}/answer': MANUFACTURER,

  'GET /invoices/{id}/mail': MANUFACTURER,
  'POST /invoices/{id}/mail': MANUFACTURER,

  'GET /invoices/{id}/pdf': BOTH_PARTIES,
  'GET /invoices/{id}/evidence': BOTH_PARTIES,
  'GET /invoices/{id}/proof': BOTH_PARTIES,
  'GET /invoices.csv': BOTH_PARTIES,
  'GET /invoices/focus.csv': BOTH_PARTIES,

  'GET /tenants/{id}/bill': SIGNED_IN,
  'GET /tenants/{id}/bill/breakdown': SIGNED_IN,
  'GET /tenants/{id}/costs': SIGNED_IN,
  'GET /tenants/{id}/what-if': SIGNED_IN,
  'GET /invoices/{id}/breakdown': BOTH_PARTIES,
  'GET /revenue': MANUFACTURER,
  'GET /drafts': MANUFACTURER,
  'POST /invoices': MANUFACTURER,
  'POST /invoices/close-month': MANUFACTURER,
};

const CHANGES_NOTHING = [
  'POST /prices/preview',
  'POST /plans/preview',
  'POST /bans/preview',
  'POST /rollouts/preview',
  'POST /rollouts/{id}/return/preview',
  'POST /devices/connection/preview',
  'POST /tiers/{id}/preview',
  'POST /tasks/{id}/preview',
  'POST /fleets/{id}/settings/preview',
  'POST /invitations/inspect',
  'POST /images/inspect',
  'POST /devices/import/preview',
];
/** Their own tests find their entries. */
const AUDITS_ITSELF = [
  'POST /session',
  'PUT /session/password',
  'POST /invitations/accept',
  'POST /devices/import',
  'POST /invoices/close-month',
];

/** Names nothing that exists, so that an admitted request changes nothing either. */
const UNUSED_ID = '00000000-0000-4000-8000-000000000000';

let app;
let operations;

beforeAll(async () => {
  app = await startApp();
  await addTenants(app, 'acme');
  const { paths } = await app.as().get('/openapi.json');
  operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, described]) => {
      return { name: `${method.toUpperCase()} ${path}`, described };
    }),
  );
});
afterAll(() => app.stop());

async function headersOf(caller) {
  if (caller === 'nobody') return {};
  const { createToken } = await addUser(app, caller, caller === 'tenant' ? 'acme' : undefined);
  return { Authorization: `Bearer ${(await createToken()).token}` };
}

async function verdictOn(name, headers) {
  const [method, path] = name.split(' ');
  const url = `${app.url()}/api/v1${path.replaceAll(/\{\w+\}/g, UNUSED_ID)}`;
  const { status, body } = await fetch(url, { method, headers });
  await body?.cancel();
  return status === 401 || status === 403 || status >= 500 ? status : 'admitted';
}

test('the document describes every route, and the table above has a line for each', () => {
  const described = operations.map(({ name }) => name).sort();

  expect(described).toEqual(
    routes.map((route) => `${route.method.toUpperCase()} ${route.path}`).sort(),
  );
  expect(described).toEqual(Object.keys(whoMay).sort());
});

test('every operation states its permission, and truly who has it', () => {
  for (const { name, described } of operations) {
    expect(described['x-permission'], name).toMatch(/^(public|\w+\.\w+)$/);
    expect(described['x-roles'] ?? ANYONE, name).toEqual(whoMay[name]);
  }
});

test.each(ANYONE)('%s is admitted to exactly the operations meant for it', async (caller) => {
  const headers = await headersOf(caller);
  const refusal = caller === 'nobody' ? 401 : 403;
  const found = {};
  const wanted = {};

  for (const { name } of operations) {
    found[name] = await verdictOn(name, headers);
    wanted[name] = whoMay[name]?.includes(caller) ? 'admitted' : refusal;
  }

  expect(found).toEqual(wanted);
});

test('every route that can change something is audited', () => {
  const unaudited = routes
    .filter(({ method, action }) => method !== 'get' && action === undefined)
    .map(({ method, path }) => `${method.toUpperCase()} ${path}`);

  expect(unaudited.sort()).toEqual([...CHANGES_NOTHING, ...AUDITS_ITSELF].sort());
});
