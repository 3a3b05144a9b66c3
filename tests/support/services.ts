import { randomUUID } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ensurePki } from '@sublet/api/pki/setup';
import { findPrograms } from '@sublet/infra/programs/programs';
import { startBroker } from '@sublet/infra/stack/broker';
import { freePort, LOOPBACK } from '@sublet/infra/system/ports';
import { createDatabase } from './databases.ts';

export interface Services {
  /** The API's settings for these services. */
  env: Record<'DATABASE_URL' | 'MQTT_URL' | 'SUBLET_DEVICE_MQTT_URL' | 'SUBLET_PKI_DIR', string>;
  broker: {
    /** Saves sessions and queues first. */
    stop(): Promise<void>;
    /** Loses whatever was not saved. */
    kill(): Promise<void>;
    /** Starts it again on the same ports. */
    start(): Promise<void>;
  };
  stop(): Promise<void>;
}

/** An empty database, a certificate authority and a broker that no other test shares. */
export async function startServices(): Promise<Services> {
  const database = await createDatabase();

  const dataDir = await mkdtemp(join(tmpdir(), 'sublet-test-broker-'));
  const pkiDir = join(dataDir, 'pki');
  await ensurePki(pkiDir, []);

  const programs = await findPrograms();
  const devicePort = await freePort();
  const broker = await startBroker({
    mosquitto: programs('mosquitto'),
    dataDir,
    pkiDir,
    deviceHost: LOOPBACK,
    devicePort,
    servicePort: await freePort(),
    password: randomUUID(),
  });

  return {
    env: {
      DATABASE_URL: database.url,
      MQTT_URL: broker.url,
      SUBLET_DEVICE_MQTT_URL: `mqtts://${LOOPBACK}:${devicePort}`,
      SUBLET_PKI_DIR: pkiDir,
    },
    broker: broker.service,
    async stop() {
      await broker.service.kill();
      await rm(dataDir, { recursive: true, force: true });
      await database.drop();
    },
  };
}
