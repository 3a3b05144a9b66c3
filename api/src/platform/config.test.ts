import { expect, test } from 'vitest';
import { readConfig } from './config.ts';

const required = {
  DATABASE_URL: 'postgres://sublet:secret@localhost/sublet',
  MQTT_URL: 'mqtt://localhost:1883',
  SUBLET_DEVICE_MQTT_URL: 'mqtts://localhost:8883',
  SUBLET_PKI_DIR: 'pki',
};

test('by default it runs every role, on loopback', () => {
  expect(readConfig({ ...required, SUBLET_PORT: '' })).toMatchObject({
    listenHost: '127.0.0.1',
    port: 8080,
    roles: ['http', 'ingest', 'jobs'],
  });
});

test('each bad setting is named, and its value is not shown', () => {
  const bad = { ...required, DATABASE_URL: 'mysql://a:secret@b', SUBLET_ROLES: 'http,web' };
  expect(() => readConfig(bad)).toThrow(/^DATABASE_URL: must be a URL.*\nSUBLET_ROLES: must be/);
  expect(() => readConfig(bad)).not.toThrow('secret');
});
