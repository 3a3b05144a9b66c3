import { type Desired, desired } from '@sublet/schemas/mqtt/desired';
import { expect } from 'vitest';
import { addDevice, report } from '../metering/fixture.ts';
import type { App } from '../support/app.ts';

/** A device that hears its desired state, and confirms it only when the test says so. */
export async function addListeningDevice(app: App, id: string, tasks: string[]) {
  const { connect, end } = await addDevice(app, id, tasks);
  await end();
  let connection: Awaited<ReturnType<typeof connect>>;
  let heard: Desired | undefined;
  let seq = 0;

  async function listen(): Promise<void> {
    heard = undefined;
    connection = await connect();
    await connection.listenForDesired((state) => (heard = state));
  }

  /** Waits until it has heard the version that the database has. */
  async function latest(): Promise<Desired> {
    const stored = await app.db
      .selectFrom('devices')
      .select('desired_version')
      .where('id', '=', id)
      .executeTakeFirstOrThrow();
    await expect.poll(() => heard?.version).toBe(stored.desired_version);
    return desired.parse(heard);
  }

  function send(change: object): Promise<void> {
    seq += 1;
    return connection.report(report(seq, seq * 60_000, {}, change));
  }

  await listen();
  return {
    listen,
    latest,
    send,
    heard: () => heard,
    banned: async () =>
      (await latest()).tasks.filter((task) => task.banned).map(({ task }) => task),
    confirm: async (change = {}) => send({ desiredVersion: (await latest()).version, ...change }),
  };
}
