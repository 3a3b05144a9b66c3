import { createPrivateKey, webcrypto, X509Certificate } from 'node:crypto';
import { mkdtemp, readFile, rm, stat } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { AsnConvert } from '@peculiar/asn1-schema';
import { Certificate } from '@peculiar/asn1-x509';
import { YEAR_MS } from '@sublet/schemas/durations';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { ensurePki, InvalidCsrError, loadAuthority } from './authority.ts';
import { randomSerial } from './keys.ts';
import { x509 } from './x509.ts';

const now = new Date('2027-03-01T12:00:00Z');
const CLIENT_AUTH = '1.3.6.1.5.5.7.3.2';

let dir;
let authority;
const read = (name) => readFile(join(dir, name), 'utf8');

beforeEach(async () => {
  dir = await mkdtemp(join(tmpdir(), 'sublet-pki-'));
  await ensurePki(dir, ['fleet.example'], now);
  authority = await loadAuthority(dir);
});
afterEach(() => rm(dir, { recursive: true }));

async function makeCsr(namedCurve = 'P-256') {
  const algorithm = { name: 'ECDSA', namedCurve, hash: 'SHA-256' };
  return x509.Pkcs10CertificateRequestGenerator.create({
    name: 'CN=sublet/v1',
    keys: await webcrypto.subtle.generateKey(algorithm, true, ['sign', 'verify']),
    signingAlgorithm: algorithm,
    extensions: [new x509.BasicConstraintsExtension(true)],
  });
}

describe('setting up', () => {
  test('keeps the keys private', async () => {
    for (const name of ['ca.key', 'broker.key']) {
      expect((await stat(join(dir, name))).mode & 0o777).toBe(0o600);
    }
  });

  test('changes nothing the second time', async () => {
    const snapshot = () => Promise.all(['ca.crt', 'broker.crt', 'crl.pem'].map(read));
    const before = await snapshot();
    await ensurePki(dir, ['fleet.example'], now);
    expect(await snapshot()).toEqual(before);
  });

  test("reissues the broker's certificate for new names, under the same authority", async () => {
    await ensurePki(dir, ['192.0.2.7'], now);
    const broker = new X509Certificate(await read('broker.crt'));
    expect(broker.checkIP('192.0.2.7')).toBeDefined();
    expect(broker.checkIP('127.0.0.1')).toBeDefined();
    expect(broker.checkHost('localhost')).toBeDefined();
    expect(broker.checkHost('fleet.example')).toBeUndefined();
    expect(broker.verify(new X509Certificate(authority.caPem).publicKey)).toBe(true);
  });

  test("reissues the broker's certificate near its end", async () => {
    const before = await read('broker.crt');
    await ensurePki(dir, ['fleet.example'], new Date(now.getTime() + 4 * YEAR_MS));
    expect(await read('broker.crt')).not.toBe(before);
  });

  test('does not replace an authority whose certificate was lost', async () => {
    await rm(join(dir, 'ca.crt'));
    await expect(ensurePki(dir, [], now)).rejects.toThrow('Restore it');
  });
});

describe("a device's certificate", () => {
  test('names the device, is for clients only, and outlives a stay in a warehouse', async () => {
    const issued = await authority.issueDeviceCertificate({ deviceId: 'pump-7', now });
    const certificate = new X509Certificate(issued.certPem);

    expect(certificate.subject).toBe('CN=pump-7');
    expect(certificate.keyUsage).toEqual([CLIENT_AUTH]);
    expect(certificate.serialNumber.toLowerCase()).toBe(issued.serial);
    expect(certificate.checkPrivateKey(createPrivateKey(issued.keyPem))).toBe(true);
    expect(certificate.verify(new X509Certificate(authority.caPem).publicKey)).toBe(true);
    expect(new Date(certificate.validTo)).toEqual(issued.notAfter);
    expect(issued.notBefore.getTime()).toBeLessThan(now.getTime());
    expect(issued.notAfter.getTime()).toBeGreaterThan(now.getTime() + 2 * YEAR_MS);
  });

  test('is encoded as the ASN.1 library would encode it', async () => {
    const { certPem } = await authority.issueDeviceCertificate({ deviceId: 'd'.repeat(64), now });
    const { raw } = new X509Certificate(certPem);

    const { tbsCertificate, signatureAlgorithm, signatureValue } = AsnConvert.parse(
      raw,
      Certificate,
    );
    const rebuilt = new Certificate({ tbsCertificate, signatureAlgorithm, signatureValue });
    expect(Buffer.from(AsnConvert.serialize(rebuilt))).toEqual(raw);
  });

  test('takes only the key from a CSR', async () => {
    const csr = await makeCsr();
    const csrPem = csr.toString('pem');
    const issued = await authority.issueDeviceCertificate({ deviceId: 'a', now, csrPem });
    const certificate = new X509Certificate(issued.certPem);

    expect(issued.keyPem).toBeUndefined();
    expect(certificate.subject).toBe('CN=a');
    expect(certificate.ca).toBe(false);
    expect(certificate.publicKey.export({ type: 'spki', format: 'der' })).toEqual(
      Buffer.from(csr.publicKey.rawData),
    );
  });

  test('is refused for a bad CSR, with the cause', async () => {
    const altered = Buffer.from((await makeCsr()).rawData);
    altered[altered.length - 1] ^= 1;
    const cases = [
      ['hello', 'not a PKCS #10'],
      ['', 'not a PKCS #10'],
      [authority.caPem, 'not a PKCS #10'],
      ['A'.repeat(10_000), 'longer than'],
      [(await makeCsr('P-384')).toString('pem'), 'P-256'],
      [x509.PemConverter.encode(altered, 'CERTIFICATE REQUEST'), 'signature'],
    ];
    for (const [csrPem, cause] of cases) {
      const attempt = authority.issueDeviceCertificate({ deviceId: 'a', now, csrPem });
      await expect(attempt).rejects.toThrow(InvalidCsrError);
      await expect(attempt).rejects.toThrow(cause);
    }
  });

  test.each(['sublet/v1', '+', 'a/b', ''])('is never issued for "%s"', async (deviceId) => {
    await expect(authority.issueDeviceCertificate({ deviceId, now })).rejects.toThrow('device id');
  });
});

test('the revocation list holds 10,000 entries and outlasts every certificate', async () => {
  const entries = Array.from({ length: 10_000 }, () => ({
    serial: randomSerial(),
    revokedAt: now,
  }));
  await authority.writeRevocationList(entries, now);

  const list = new x509.X509Crl(await read('crl.pem'), { berOptions: { maxNodes: 100_000 } });
  expect(list.entries.map((entry) => entry.serialNumber)).toEqual(entries.map((e) => e.serial));
  expect(list.nextUpdate).toEqual(new x509.X509Certificate(authority.caPem).notAfter);
});

test('the revocation list is signed, with times on both sides of 2050', async () => {
  const times = ['2049-12-31T23:59:59Z', '2050-01-01T00:00:00Z'].map((text) => new Date(text));
  const entries = times.map((revokedAt) => ({ serial: randomSerial(), revokedAt }));
  const list = new x509.X509Crl(authority.signRevocationList(entries, now));

  expect(list.entries.map((entry) => entry.revocationDate)).toEqual(times);
  expect(await list.verify({ publicKey: new x509.X509Certificate(authority.caPem) })).toBe(true);
});
