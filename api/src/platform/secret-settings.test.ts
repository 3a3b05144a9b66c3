import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { serviceConnection } from './broker.ts';
import { withSecrets } from './secret-settings.ts';

const dir = mkdtempSync(join(tmpdir(), 'sublet-secrets-'));
afterAll(() => rmSync(dir, { recursive: true }));

function fileWith(name, content) {
  writeFileSync(join(dir, name), content);
  return join(dir, name);
}

test('a password of any characters goes from its file into a URL that has none', () => {
  const password = ' p@ss:w/rd%41#é';
  const env = withSecrets({
    MQTT_URL: 'mqtt://sublet%2Fv1@broker',
    SUBLET_BROKER_PASSWORD_FILE: fileWith('password', `${password}\r\n`),
    DATABASE_URL_FILE: fileWith('url', 'postgres://a:own@b/c\n'),
    SUBLET_DATABASE_PASSWORD: 'other',
  });
  expect(serviceConnection(env.MQTT_URL)).toMatchObject({ username: 'sublet/v1', password });
  expect(env.DATABASE_URL).toBe('postgres://a:own@b/c');
  expect(withSecrets(env)).toEqual(env);
});

test.each([
  ['ENOENT', { SUBLET_METRICS_TOKEN_FILE: 'hunter2' }],
  ['it is not a file', { SUBLET_SMTP_URL_FILE: dir }],
  ['it is empty', { SUBLET_OIDC_CLIENT_SECRET_FILE: fileWith('empty', '\n') }],
  ['it is over', { MQTT_URL_FILE: fileWith('large', 'hunter2'.repeat(3000)) }],
  ['not both', { DATABASE_URL: 'hunter2', DATABASE_URL_FILE: fileWith('second', 'a') }],
])('refuses with "%s", naming the setting and no value', (cause, env) => {
  expect(() => withSecrets(env)).toThrow(new RegExp(`^${Object.keys(env)[0]}: .*${cause}`));
  expect(() => withSecrets(env)).not.toThrow('hunter2');
});
