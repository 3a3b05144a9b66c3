import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { openSecrets } from './seal.fixture.ts';
import { sealSecrets } from './seal.ts';
import { readValue } from './value.ts';

const exampleFile = new URL('../../../../schemas/examples/secrets.json', import.meta.url);
const example = JSON.parse(readFileSync(exampleFile, 'utf8'));
const der = Buffer.from(example.deviceKeyPkcs8, 'base64');
const deviceKey = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });

const newKeys = (namedCurve = 'P-256') => generateKeyPairSync('ec', { namedCurve });
const pemOf = (key, options = {}) => key.export({ type: 'pkcs8', format: 'pem', ...options });

function sealExample() {
  const plain = example.secrets.map((each) => ({ ...each, value: Buffer.from(each.value, 'hex') }));
  return sealSecrets(example.task, plain, Buffer.from(example.devicePoint, 'hex')).toString(
    'base64',
  );
}

test("what is sealed opens as the firmware's example does, for that task and key alone", () => {
  const sealed = sealExample();
  expect(openSecrets(example.task, example.sealed, deviceKey)).toEqual(example.secrets);
  expect(openSecrets(example.task, sealed, deviceKey)).toEqual(example.secrets);

  expect(() => openSecrets('other', sealed, deviceKey)).toThrow('authenticate');
  expect(() => openSecrets(example.task, sealed, newKeys().privateKey)).toThrow('authenticate');
});

test('each sealing has a key of its own, which its fixed nonce relies on', () => {
  expect(sealExample().slice(0, 80)).not.toBe(sealExample().slice(0, 80));
});

test.each([
  ['text', ' é\n', '20c3a90a'],
  ['hex', 'FF 00\n7a', 'ff007a'],
  ['base64', '+/8=\n', 'fbff'],
  ['base64', '-_8', 'fbff'],
])('%s %j is read exactly', (encoding, value, hex) => {
  expect(readValue({ use: 'read', value, encoding }).bytes.toString('hex')).toBe(hex);
});

test.each(['pkcs8', 'sec1'])('a %s signing key gives its scalar and its public key', (type) => {
  const { privateKey, publicKey } = newKeys();
  expect(readValue({ use: 'sign', value: pemOf(privateKey, { type }), encoding: 'text' })).toEqual({
    bytes: Buffer.from(privateKey.export({ format: 'jwk' }).d, 'base64url'),
    publicKeyPem: pemOf(publicKey, { type: 'spki' }),
  });
});

const locked = pemOf(newKeys().privateKey, { cipher: 'aes-128-cbc', passphrase: 'a phrase' });

test.each([
  ['is required', 'mac', undefined, 'text'],
  ['1 to 1,024 bytes, and is 0', 'read', '', 'text'],
  ['1 to 1,024 bytes, and is 1,026', 'read', 'é'.repeat(513), 'text'],
  ['16 to 64 bytes, and is 15', 'mac', 'ab'.repeat(15), 'hex'],
  ['16 to 64 bytes, and is 65', 'mac', 'ab'.repeat(65), 'hex'],
  ['Unicode', 'read', 'a\ud800', 'text'],
  ['pairs of hex', 'read', 'abc', 'hex'],
  ['pairs of hex', 'read', 'abxy', 'hex'],
  ['base64', 'read', 'YQ==YQ==', 'base64'],
  ['base64', 'read', 'YWJjZ', 'base64'],
  ['P-256', 'sign', pemOf(newKeys('secp256k1').privateKey), 'text'],
  ['private key in PEM', 'sign', pemOf(newKeys().publicKey, { type: 'spki' }), 'text'],
  ['without a passphrase', 'sign', locked, 'text'],
])('a value is refused with "%s"', (cause, use, value, encoding) => {
  expect(readValue({ use, value, encoding })).toEqual({ fault: expect.stringContaining(cause) });
});
