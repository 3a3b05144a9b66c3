import { generateKeyPairSync } from 'node:crypto';
import { publicPoint } from '@sublet/api/releases/rules/keys';
import { readRelease, signImage } from '@sublet/api/releases/rules/release-file';
import { inventory } from '@sublet/schemas/mqtt/diagnosis';
import { updateOffer } from '@sublet/schemas/mqtt/update';
import { expect, test } from 'vitest';
import { standInOf, writeStandIn } from './stand-in.ts';
import { Updater } from './updater.ts';

const KIB = 1024;
const newKey = () => generateKeyPairSync('ec', { namedCurve: 'P-256' }).privateKey;
const key = newKey();
const OLD = { ...standInOf('esp32s3', '1.0'), securityVersion: 1 };
const NEW = { ...standInOf('esp32s3', '2.0'), securityVersion: 1 };

function releaseOf(changes = {}, { signer = key, fillerBytes = 300 * KIB } = {}) {
  const file = signImage(writeStandIn({ ...NEW, ...changes }, [], fillerBytes), signer);
  const { image, facts, signature } = readRelease(file);
  return { image, offer: updateOffer.parse({ ...facts, signature, attempt: 5 }) };
}
const { image, offer } = releaseOf();

function offered(plan = {}, seed = 'seed') {
  const usual = { image: OLD, releaseKeys: [publicPoint(key)], fallbackShare: 0 };
  const updater = new Updater({ ...usual, ...plan }, seed);
  updater.consider(plan.offer ?? offer);
  return updater;
}

function chunkFor({ sha256, offset, size }, from = image) {
  const header = Buffer.alloc(12);
  header.write(sha256, 0, 8, 'hex');
  header.writeUInt32LE(offset, 8);
  return Buffer.concat([header, from.subarray(offset, offset + size)]);
}

function download(updater, { upTo = Infinity, from = image } = {}) {
  while (updater.nextRequest?.offset < upTo) {
    expect(updater.hearChunk(chunkFor(updater.nextRequest, from))).toBe(true);
  }
  return updater;
}

test('a new image runs on trial, and is kept only once it is proved', () => {
  const updater = download(offered());
  expect(updater.inventory).toMatchObject({
    firmware: { version: '1.0' },
    update: { attempt: 5, stage: 'installing', receivedBytes: image.length },
  });

  updater.reset('reboot');
  expect(updater.inventory.firmware).toMatchObject({ digest: NEW.digest, onTrial: true });
  expect(updater.flash).toEqual({ image: OLD });

  updater.prove();
  expect(inventory.parse(updater.inventory)).toEqual({
    firmware: {
      chip: 'esp32s3',
      version: '2.0',
      digest: NEW.digest,
      onTrial: false,
      takesUpdates: true,
    },
    tasks: [],
    services: ['receipts', 'attestation'],
  });
  expect(updater.flash.image.content).toEqual({ size: image.length, sha256: offer.sha256 });
  updater.consider({ ...offer, attempt: 6 });
  expect(updater.nextRequest).toBeUndefined();
});

test.each([
  ['wrong_chip', releaseOf({ chip: 'esp32c3' }).offer],
  ['wrong_project', releaseOf({ project: 'other' }).offer],
  ['security_version', releaseOf({ securityVersion: 0 }).offer],
  ['too_large', releaseOf({}, { fillerBytes: 2048 * KIB }).offer],
  ['bad_signature', releaseOf({}, { signer: newKey() }).offer],
  ['bad_signature', { ...offer, securityVersion: 2 }],
])('it refuses an offer with %s before fetching anything', (reason, bad) => {
  const updater = offered({ offer: bad });

  expect(updater.nextRequest).toBeUndefined();
  expect(updater.inventory.update).toEqual({ attempt: 5, stage: 'failed', reason });
});

test('one altered byte fails the attempt, which is not tried again, even from saved flash', () => {
  const altered = Buffer.from(image);
  altered[200 * KIB] ^= 1;
  const { flash } = download(offered(), { from: altered });
  expect(flash).toEqual({ image: OLD, failure: { attempt: 5, reason: 'bad_hash' } });

  const restarted = offered(flash);
  expect(restarted.nextRequest).toBeUndefined();
  restarted.consider({ ...offer, attempt: 6 });
  expect(download(restarted).awaitsRestart).toBe(true);
});

test('it ignores a repeated chunk, a short one and one of another image', () => {
  const updater = offered();
  const first = chunkFor(updater.nextRequest);
  updater.hearChunk(first);
  const wanted = updater.nextRequest;

  const strays = [
    first,
    chunkFor(wanted).subarray(0, -1),
    chunkFor({ ...wanted, sha256: OLD.digest }),
  ];
  for (const stray of strays) expect(updater.hearChunk(stray)).toBe(false);
  expect(download(updater).awaitsRestart).toBe(true);
});

test('it resumes from its checkpoint after a power cut, and where it was under a later offer', () => {
  const updater = download(offered(), { upTo: 160 * KIB });
  updater.reset('power_loss');
  expect(updater.nextRequest.offset).toBe(128 * KIB);

  download(updater, { upTo: 192 * KIB }).consider(undefined);
  expect(updater.nextRequest).toBeUndefined();
  updater.consider({ ...offer, attempt: 9 });
  expect(updater.nextRequest.offset).toBe(192 * KIB);
  expect(download(updater).awaitsRestart).toBe(true);
});

test('it gives a download up at the ninth power cut', () => {
  const updater = offered();
  for (let cuts = 0; cuts < 8; cuts++) updater.reset('power_loss');
  expect(updater.inventory.update.stage).toBe('downloading');

  updater.reset('power_loss');
  expect(updater.inventory.update.reason).toBe('interrupted');
});

test('a power cut in the trial installs again, and any other reset falls back', () => {
  const updater = download(offered());
  updater.reset('reboot');
  updater.reset('power_loss');
  expect(updater.inventory).toMatchObject({
    firmware: { version: '1.0' },
    update: { stage: 'installing' },
  });

  updater.reset('reboot');
  updater.reset('reboot');
  expect(updater.inventory).toMatchObject({
    firmware: { version: '1.0' },
    update: { reason: 'fell_back' },
  });
});

test('the seed decides which devices fall back', () => {
  const fallen = () =>
    Array.from({ length: 40 }, (_, seed) => seed).filter((seed) => {
      const updater = download(offered({ fallbackShare: 0.25 }, String(seed)));
      updater.reset('reboot');
      return !updater.isOnTrial;
    });

  const first = fallen();
  expect(first.length).toBeGreaterThan(4);
  expect(first.length).toBeLessThan(16);
  expect(fallen()).toEqual(first);
});
