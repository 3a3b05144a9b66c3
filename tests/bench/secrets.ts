import type { Database } from '@sublet/api/platform/database';
import type { Stack } from '@sublet/infra/stack/stack';
import { sql } from 'kysely';
import { DEVICES, setUpFleet, untilDesiredStatePublished } from './fleet.ts';
import { clientOf, onOwnStack, progress, rounded, secondsTaken } from './measure.ts';

async function measure(stack: Stack, db: Database) {
  const api = clientOf(stack);
  await setUpFleet(stack, db);
  // Copies of one certificate cost as much to read and seal to as different ones.
  await api.post('/devices', { id: 'model' });
  await sql`
    INSERT INTO device_certificates (serial, device_id, certificate_pem, expires_at)
    SELECT id, id, certificate_pem, expires_at FROM devices, device_certificates
    WHERE id <> 'model'`.execute(db);
  await untilDesiredStatePublished(db);

  async function secondsToPublish(change: () => Promise<unknown>): Promise<number> {
    const seconds = await secondsTaken(async () => {
      await change();
      await untilDesiredStatePublished(db);
    });
    return rounded(seconds, 1);
  }
  const set = (letter: string) =>
    api.put('/tasks/air/secrets/token', { use: 'read', value: letter.repeat(1024) });

  progress(`Sealing a secret to ${DEVICES} devices`);
  const firstSeconds = await secondsToPublish(() => set('a'));
  const changeSeconds = await secondsToPublish(() => set('b'));
  const banSeconds = await secondsToPublish(() =>
    api.post('/bans', { task: 'noise', reason: 'Benchmark' }),
  );
  const listSeconds = await secondsTaken(async () => {
    await api.get('/tasks/air/secrets');
  });

  const { rows } = await sql`SELECT FROM sealed_secrets WHERE sealed IS NOT NULL`.execute(db);
  const listMs = rounded(listSeconds * 1000);
  return { sealedCopies: rows.length, firstSeconds, changeSeconds, banSeconds, listMs };
}

export function benchSecrets(): Promise<Record<string, number>> {
  return onOwnStack(measure);
}
