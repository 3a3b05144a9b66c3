import { routes } from '@sublet/api/routes';
import { expect, onTestFinished, test } from 'vitest';
import { startReceiver } from '../alerts/receiver.ts';
import { startApp } from '../support/app.ts';
import { startIdentityProvider } from '../support/identity-provider.ts';
import { startSmtp } from '../support/smtp.ts';
import { countFields, operationsIn } from './document.ts';
import { raiseFence } from './fence.ts';
import { Fuzzer, nameOf } from './fuzzer.ts';
import { watchHandlers } from './handlers.ts';
import { urlsOf } from './hostile.ts';
import { seedWorld } from './world.ts';

const SEEDS = (process.env.SUBLET_FUZZ_SEEDS ?? '1').split(',');
const ROUNDS = Number(process.env.SUBLET_FUZZ_ROUNDS ?? 10);

/** Each route meets these in turn, from a place of its own. */
const STYLES = ['plain', 'extreme', 'damaged', 'extreme', 'damaged', 'plain', 'extreme', 'garbled'];
const TRIES_TO_BE_ACCEPTED = 4;
const TRIES_TO_PASS_VALIDATION = 300;
/** Some routes need a state that the fuzz seldom makes, such as a halted rollout. */
const LEAST_SHARE_ACCEPTED = 0.75;

/** These wait for the later rounds, so that the others still have objects to work on. */
const ENDS_SOMETHING = /^DELETE|\/(archive|revoke|retire|void|end|abort|withdraw|lift|bulk)$/;
const endsSomething = ({ operation }) =>
  ENDS_SOMETHING.test(`${operation.method} ${operation.path}`);

/** A route with many fields needs more requests than one with none. */
function requestsPerRound(operation, document) {
  const fields = countFields(operation.query, document) + countFields(operation.body, document);
  if (operation.upload) return 2;
  return fields === 0 ? 0.4 : Math.min(0.6 + fields / 6, 2.5);
}

async function startFencedApp() {
  const mocks = await Promise.all([startReceiver(), startSmtp(), startIdentityProvider()]);
  const [receiver, smtp, provider] = mocks;
  provider.register(receiver.url);
  const app = await startApp({
    ...smtp.settings,
    ...provider.settings,
    // Without the jobs role nothing is delivered to the addresses that the fuzz saves.
    SUBLET_ROLES: 'http,ingest',
    SUBLET_WEBHOOKS_ALLOW_PRIVATE: 'true',
    SUBLET_TENANT_WEBHOOKS_ALLOW_PRIVATE: 'true',
    SUBLET_LOG_LEVEL: 'silent',
  });
  const { databaseUrl, mqttUrl, deviceMqttUrl } = app.config;
  const fence = raiseFence([app.url(), databaseUrl, mqttUrl, deviceMqttUrl, provider.issuer]);
  onTestFinished(async () => {
    await app.stop();
    await Promise.all(mocks.map((mock) => mock.stop()));
    fence.remove();
  });
  return { app, receiver, fence };
}

async function learnIds(operations, callers) {
  const lists = operations.filter(({ query }) => query.properties.cursor);
  for (const { api } of callers) {
    for (const { path } of lists.filter((list) => !list.path.includes('{'))) {
      for (const limit of [50, 1]) await api.send('GET', `${path}?limit=${limit}`);
    }
  }
}

test.each(SEEDS)(
  'no route answers a generated request with a 5xx (seed %s)',
  { timeout: 120_000 + ROUNDS * 30_000 },
  async (seed) => {
    const { app, receiver, fence } = await startFencedApp();
    const api = { url: app.url(), document: await app.as().get('/openapi.json') };
    const operations = operationsIn(api.document);
    const fuzzer = new Fuzzer(seed, urlsOf(receiver.port));
    onTestFinished(watchHandlers((handled) => fuzzer.observe(handled)));

    const callers = await seedWorld(app, receiver.url);
    fuzzer.spare(callers.flatMap(({ ownIds }) => ownIds));
    await learnIds(operations, callers);

    const targets = operations.flatMap((operation) =>
      callers
        .filter(({ role }) => operation.roles?.includes(role) ?? true)
        .map((caller) => ({ operation, caller, turn: fuzzer.dice.below(STYLES.length) })),
    );
    for (let round = 0; round < ROUNDS; round++) {
      const due = round < ROUNDS / 2 ? targets.filter((one) => !endsSomething(one)) : targets;
      const turns = due.flatMap((target) => {
        const share = requestsPerRound(target.operation, api.document);
        return Array(Math.floor(share + fuzzer.dice.between(0, 1))).fill(target);
      });
      for (const target of fuzzer.dice.shuffle(turns)) {
        await fuzzer.attempt(api, target, STYLES[target.turn++ % STYLES.length]);
      }
    }
    const unreached = () => targets.filter((one) => !fuzzer.pastValidation.has(nameOf(one)));
    const unaccepted = () => targets.filter(({ operation }) => !fuzzer.accepted.has(operation.id));
    for (let tries = 0; tries < TRIES_TO_BE_ACCEPTED; tries++) {
      for (const target of unaccepted()) await fuzzer.attempt(api, target, 'plain');
    }
    for (let tries = 0; tries < TRIES_TO_PASS_VALIDATION; tries++) {
      for (const target of unreached()) await fuzzer.attempt(api, target, 'plain');
    }

    const neverAccepted = operations.map(({ id }) => id).filter((id) => !fuzzer.accepted.has(id));
    console.log(
      `Seed ${seed}: ${fuzzer.requests} requests to ${operations.length} routes. ` +
        `${neverAccepted.length} refused them all: ${neverAccepted.join(', ')}`,
    );
    const called = new Set(targets.map(({ operation }) => operation.id));
    expect.soft(Object.fromEntries(fuzzer.failures), 'failed').toEqual({});
    expect
      .soft(
        routes.filter(({ name }) => !called.has(name)),
        'never called',
      )
      .toEqual([]);
    expect.soft(unreached().map(nameOf), 'never past validation').toEqual([]);
    expect.soft(fuzzer.accepted.size / operations.length).toBeGreaterThan(LEAST_SHARE_ACCEPTED);
    expect(fence.refused, 'connections that a route tried').toEqual([]);

    // The fence works: even the mock is outside it.
    await expect(fetch(receiver.url)).rejects.toThrow();
    expect([fence.refused, receiver.connections]).toEqual([[`127.0.0.1:${receiver.port}`], 0]);
  },
);
