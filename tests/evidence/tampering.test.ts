import { createPrivateKey } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { writeEvidence } from '@sublet/api/evidence/file';
import { openEvidence } from '@sublet/api/evidence/head';
import { planPages } from '@sublet/api/evidence/rows';
import { canonical } from '@sublet/api/evidence/rules/canonical';
import { parseEvidence, UnreadableEvidence } from '@sublet/api/evidence/rules/parse';
import { sealEvidence } from '@sublet/api/evidence/rules/seal';
import { checkTogether } from '@sublet/api/evidence/rules/together';
import { verifyEvidence } from '@sublet/api/evidence/rules/verify';
import { ensurePki, loadAuthority } from '@sublet/api/pki/authority';
import { signStatement } from '@sublet/api/pki/rules/statements';
import { MAX_FAILURES_PER_CHECK } from '@sublet/schemas/http/proof';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { termsWith } from '../pricing/fixture.ts';
import { startApp } from '../support/app.ts';
import { asTenant } from '../support/people.ts';
import { addTenancy, blamed, download, perThousand } from './fixture.ts';
import { START } from './meter.ts';
import { ROW, TAMPERINGS } from './tampering.cases.ts';

let app, acme, authority, stranger, strangerDir, strangersCertificate;
/** Acme's files. February's has late usage for January, and a device that a rival shares. */
let january, february;

/** Everything of the rival's has "rival" in its name, and its ticks are 31337. */
async function addRival(meter) {
  await app.api.post('/tiers', { id: 'rival-tier', name: 'Rival', kind: 'shared' });
  const terms = { ticks: { standard: perThousand('9'), 'rival-tier': perThousand('3.1337') } };
  const rival = await addTenancy(app, 'rival', { terms });
  await rival.moveTo('rival-tier');
  await app.api.post('/placements', { task: rival.task, device: meter.id, since: START });
  await rival.meters[0].sign('01-10', 31_337, { tier: 'rival-tier' });
  return rival;
}

beforeAll(async () => {
  app = await startApp();
  authority = await loadAuthority(app.config.pkiDir);
  strangerDir = await mkdtemp(join(tmpdir(), 'sublet-stranger-'));
  await ensurePki(strangerDir, ['localhost']);
  stranger = await loadAuthority(strangerDir);

  acme = await addTenancy(app, 'acme', { devices: 2, taxPercent: '21' });
  const [shared, other] = acme.meters;
  const rival = await addRival(shared);
  const asRival = { task: rival.task, tier: 'rival-tier' };
  await shared.sign('01-10', 5000);
  await shared.sign('01-11', 31_337, asRival);
  await rival.invoice('2025-01');
  january = await download(app, await acme.invoice('2025-01'));

  await shared.sign('02-01', 2000);
  await shared.sign('02-10', 3000);
  await other.sign('02-01', 0);
  await other.sign('02-10', 4000);
  shared.reboot('02-10');
  await shared.sign('02-20', 31_337, asRival);
  await rival.invoice('2025-02');
  february = await download(app, await acme.invoice('2025-02'));

  const sameKey = { deviceId: shared.id, now: new Date(), renewsPem: shared.credentials().cert };
  strangersCertificate = await stranger.issueDeviceCertificate(sameKey);
});
afterAll(async () => {
  await app.stop();
  await rm(strangerDir, { recursive: true });
});

function edited(edit, original = february) {
  const file = structuredClone(original);
  edit(file);
  return parseEvidence(JSON.stringify(file));
}

function resealed(file, sealer = authority.issueSealer(new Date())) {
  const body = { ...file };
  delete body.seal;
  return sealEvidence(body, sealer);
}

describe('one file', () => {
  test('passes as it is, and with other indentation and order of keys', async () => {
    for (const file of [february, parseEvidence(`\uFEFF${canonical(february)}`)]) {
      expect(await verifyEvidence(file)).toMatchObject({ failures: [], provenPercent: '100.00' });
    }
  });

  test.each(TAMPERINGS)('fails for %s', async (_what, edit, sealItems, others) => {
    const file = edited((copy) => edit(copy, strangersCertificate));
    const bySeal = sealItems.map((item) => `seal: ${item}`);
    expect(blamed(await verifyEvidence(file))).toEqual([...others, ...bySeal]);
    expect(blamed(await verifyEvidence(resealed(file)))).toEqual(others);
  });

  test('fails, or cannot be read, whichever one value is changed', async () => {
    const text = JSON.stringify(february);
    // The last digit or letter of each value, which leaves most of them well formed.
    const endings = [...text.matchAll(/\w(?=(Z|\\n)?"?[,}\]])/g)];
    let failed = 0;
    for (const { 0: old, index } of endings) {
      const changed = text.slice(0, index) + (old === '1' ? '2' : '1') + text.slice(index + 1);
      let file;
      try {
        file = parseEvidence(changed);
      } catch (error) {
        expect(error).toBeInstanceOf(UnreadableEvidence);
        continue;
      }
      expect(
        (await verifyEvidence(file)).failureCount,
        changed.slice(index - 60, index + 1),
      ).not.toBe(0);
      failed += 1;
    }
    expect(failed).toBeGreaterThan(150);
  });

  test('fails for a dearer tier, though the whole file agrees on it', async () => {
    const dearer = JSON.stringify(january.invoice);
    const file = edited((copy) => {
      copy.invoice = JSON.parse(dearer.replaceAll('standard', 'priority'));
      copy.rating.terms.ticks.priority = copy.rating.terms.ticks.standard;
      copy.usage[0] = { ...copy.usage[0], tier: 'priority', ticks: { 'ticks:priority': '5000' } };
    }, january);
    expect((await verifyEvidence(resealed(file))).failures).toMatchObject([
      { item: ROW.replace('standard', 'priority'), message: expect.stringMatching(/signed for 0/) },
    ]);
  });

  test('fails if it leaves out the earlier invoices, or lists one twice', async () => {
    for (const edit of [
      (file) => (file.basis = null),
      ({ basis }) => basis.stood.push({ ...basis.stood[0], number: 'INV-TWIN', lines: [] }),
    ]) {
      const proof = await verifyEvidence(resealed(edited(edit)));
      expect(blamed(proof)).toEqual(['pricing: earlier invoices']);
    }
  });

  test('names the invoices on whose word its corrections rest', async () => {
    const { remarks } = await verifyEvidence(february);
    expect(remarks).toEqual([expect.stringContaining(january.invoice.number)]);
    expect((await verifyEvidence(january)).remarks).toEqual([]);
  });

  test('fails when a device, or another authority, has sealed it', async () => {
    const { cert, key } = acme.meters[0].credentials();
    const byDevice = { certPem: cert, sign: (text) => signStatement(text, createPrivateKey(key)) };
    for (const sealer of [byDevice, stranger.issueSealer(new Date())]) {
      expect(blamed(await verifyEvidence(resealed(february, sealer)))).toEqual(['seal: seal']);
    }
  });

  test('fails when the digests are changed to match an edit', async () => {
    const file = resealed(edited((copy) => (copy.invoice.buyer.name = 'Another')));
    file.seal.signature = february.seal.signature;
    expect(blamed(await verifyEvidence(file))).toEqual(['seal: seal']);
  });

  test('lists the first failures of each check, and counts them all', async () => {
    const file = edited(({ receipts }) => receipts.push(...Array(50).fill(receipts[0])));
    const { failures, failureCount } = await verifyEvidence(file);
    expect([failures.length, failureCount]).toEqual([MAX_FAILURES_PER_CHECK + 1, 51]);
  });

  test('cannot be given a field that the seal would not cover', () => {
    expect(() => edited((file) => (file.invoice.lines[0].paid = true))).toThrow('invoice.lines.0');
  });
});

describe('files together', () => {
  const together = (...files) => blamed(checkTogether(files));

  test('pass in any order', () => {
    expect([...together(january, february), ...together(february, january)]).toEqual([]);
  });

  test('show an invoice that understates what was billed before, or hides that invoice', async () => {
    const understates = resealed(edited((file) => (file.usage[0].billedBefore = '0')));
    expect((await verifyEvidence(understates)).failures).toEqual([]);
    expect(together(understates, january)).toEqual([`together: ${ROW}`]);

    const hides = edited((file) => (file.basis = null), understates);
    expect(together(january, hides)).toEqual([
      `together: ${ROW}`,
      `together: ${february.invoice.number}`,
    ]);
  });

  test('show a correction that rests on other lines or prices than the earlier invoice has', () => {
    for (const edit of [
      ({ basis }) => (basis.stood[0].lines[0].amount = '0.00'),
      ({ basis }) => (basis.corrected[0].rating.terms = termsWith()),
    ]) {
      expect(together(january, edited(edit))).toEqual([`together: ${february.invoice.number}`]);
    }
  });

  test('show two standing invoices for a month, one invoice twice, and another authority', () => {
    const twin = edited((file) => (file.invoice.number = 'INV-TWIN'), january);
    expect(checkTogether([january, twin]).failures[0].message).toContain('both stand for 2025-01');
    expect(together(january, january)).toEqual([`together: ${january.invoice.number}`]);
    const foreign = edited((file) => (file.authority = stranger.caPem));
    expect(together(january, foreign)).toEqual([`together: ${february.invoice.number}`]);
  });
});

describe('downloading', () => {
  test('tells a tenant nothing of another, even one on the same device', async () => {
    const tenant = await asTenant(app, 'acme');
    for (const { invoice } of [january, february]) {
      const { headers, body } = await tenant.send('GET', `/invoices/${invoice.id}/evidence`);
      expect(headers.get('content-disposition')).toContain(`${invoice.number}.evidence.json`);
      const text = JSON.stringify([body, await tenant.get(`/invoices/${invoice.id}/proof`)]);
      // The rival's invoices are the first and third, and the second epoch is its alone.
      expect(text).not.toMatch(/\brival|\b3\.?1337\b|INV-00000[13]|"e2"/);
      expect(text).toContain('acme-0');
    }

    const rival = await asTenant(app, 'rival');
    for (const path of ['evidence', 'proof']) {
      const { status } = await rival.send('GET', `/invoices/${january.invoice.id}/${path}`);
      expect(status).toBe(404);
    }
  });

  test('gives the same file however it is paged', async () => {
    const now = new Date();
    const source = { authorityPem: authority.caPem, now };
    const { head } = await openEvidence(app.db, null, february.invoice.id, source);
    const pages = await planPages(app.db, head, 1);
    expect(pages.ends).toEqual(['acme-0', 'acme-1']);

    let text = '';
    for await (const piece of writeEvidence(app.db, head, pages, authority.issueSealer(now))) {
      text += piece;
    }
    const file = parseEvidence(text);
    expect({ ...file, madeAt: february.madeAt, seal: february.seal }).toEqual(february);
    expect((await verifyEvidence(file)).failures).toEqual([]);
  });

  test("refers a line's credit note to its invoice", async () => {
    const credit = { line: 'ticks:standard', amount: '1.00', reason: 'Goodwill' };
    const { id } = await app.api.post(`/invoices/${january.invoice.id}/credit-notes`, credit);
    const { status, body } = await app.api.send('GET', `/invoices/${id}/evidence`);
    expect([status, body.detail]).toEqual([409, expect.stringContaining(january.invoice.number)]);
  });
});
