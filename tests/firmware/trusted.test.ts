// The examples on the compiled firmware, with secrets that the server's own code has sealed.
import { createHmac, createPublicKey, verify } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseSecrets } from '@sublet/infra/emulator/secrets';
import { exampleFile } from '@sublet/infra/firmware/examples';
import { repositoryRoot } from '@sublet/infra/system/host';
import { expect, test } from 'vitest';
import { sublet } from '../support/command.ts';

const wire = JSON.parse(
  readFileSync(join(repositoryRoot, 'schemas/examples/secrets.json'), 'utf8'),
);
const [site, stamp, seal] = wire.secrets.map(({ value }) => Buffer.from(value, 'hex'));

function signerKey() {
  const point = Buffer.from(wire.signerPoint, 'hex');
  const [x, y] = [point.subarray(1, 33), point.subarray(33)].map((n) => n.toString('base64url'));
  return createPublicKey({ format: 'jwk', key: { kty: 'EC', crv: 'P-256', x, y } });
}

test.each(['notary.c', 'notary.ts'])('%s MACs and signs in the emulator', async (name) => {
  const secrets = [
    `site=${site}`,
    `stamp:mac=${stamp.toString('hex')}`,
    `seal:sign=${seal.toString('hex')}`,
  ];
  const options = ['--duration', '1s', ...secrets.flatMap((secret) => ['--secret', secret])];
  const { code, output } = await sublet(['emulate', exampleFile(name), ...options]).ended;
  expect(code, output).toBe(0);

  const [mac, r, s] = output.match(/(?<=^ +[\d.]+ {2})[0-9a-f]{64}$/gm);
  expect(mac).toBe(createHmac('sha256', stamp).update(site).digest('hex'));
  const key = { key: signerKey(), dsaEncoding: 'ieee-p1363' };
  expect(verify('sha256', site, key, Buffer.from(r + s, 'hex'))).toBe(true);
});

test.each([
  [['hunter2'], /takes NAME=TEXT/],
  [['Key=hunter2'], /takes NAME=TEXT/],
  [['key:mac=hunter2'], /^The secret "key" must be 16 to 64 bytes in hex\.$/],
  [[`key:sign=${'f'.repeat(64)}`], /must be a P-256 private key/],
  [[`key=${'é'.repeat(513)}`], /1 to 1024 bytes/],
  [['a', 'b'].map((name) => `${name}=${'x'.repeat(1024)}`), /2048 bytes of names and values/],
  [['key=a', 'key=b'], /given twice/],
])('the emulator refuses bad secrets, case %#', (options, refusal) => {
  expect(() => parseSecrets(options)).toThrow(refusal);
});
