import { expect } from '@playwright/test';
import {
  altered,
  answerTo,
  handBuiltImage,
  inventoryOf,
  recordOf,
  sha256Of,
} from '../attestation/attester.ts';
import { programSaying } from '../programs/modules.ts';
import { connectDevice } from '../support/device.ts';
import { button, confirm, expectAccessible, report, row, test } from './fixtures.ts';

test('an altered image is caught, held and checked again', async ({ owner: page, sublet }) => {
  const { api } = sublet;
  const id = 'attester';
  const image = handBuiltImage();
  await sublet.addTenant('proven');
  const program = await api.post('/tasks/proven/programs', programSaying('attested'));
  await api.post(`/programs/${program.id}/approve`);
  await api.post('/fleets/default/images', recordOf(image));
  const enrolment = await api.post('/devices', { id });
  await api.post('/placements', { task: 'proven', device: id, since: '2025-01-01T00:00:00Z' });
  const device = await connectDevice(sublet.mqttUrl, enrolment);

  let seq = 0;
  let answered;
  const send = (extra, ticks = {}) =>
    device.report(report(ticks, { seq: (seq += 1), elapsedMs: seq * 60_000, ...extra }));
  const challenge = async () => (await api.get(`/devices/${id}/desired`)).desired.attest;
  async function answerRunning(running) {
    await expect.poll(challenge).not.toEqual(answered);
    answered = await challenge();
    const programs = [{ task: 'proven', sha256: program.sha256 }];
    const attester = { id, key: enrolment.credentials.key, image: running, programs };
    await send({ attestation: answerTo(answered, attester) });
  }

  const tasks = [{ task: 'proven', program: program.id, state: 'ready' }];
  await send({ inventory: inventoryOf(image, tasks) });
  await answerRunning(altered(image));

  await page.goto('/devices?attestation=mismatched');
  await row(page, id).getByRole('checkbox').check();
  await button(page, 'Attestation').click();
  await page.getByRole('menuitem', { name: 'Waive mismatches' }).click();
  const question = page.getByRole('dialog', { name: 'Waive the mismatches among 1 device?' });
  await button(question, 'Cancel').click();
  await row(page, id).getByRole('link', { name: id }).click();
  const panel = page.getByRole('region', { name: 'Attestation', exact: true });
  await expect(panel).toContainText(sha256Of(image.bytes));
  await expect(panel).toContainText(sha256Of(altered(image).bytes));
  await expect(page.getByRole('alert')).toContainText('It failed attestation');
  await send({}, { proven: 500 });
  await expectAccessible(page);

  await button(panel, 'Check now').click();
  await answerRunning(image);
  await expect(panel.getByText('Verified', { exact: true })).toBeVisible();
  await device.end();

  await page.goto(`/holds?device=${id}`);
  const held = page.getByRole('region', { name: 'Device failed attestation' });
  await button(row(held, id), 'Accept').click();
  await confirm(page, 'Accept');

  await page.setViewportSize({ width: 375, height: 800 });
  await page.goto('/tasks/proven');
  await expect(panel).toContainText(program.sha256);
  await expect(panel).toContainText('Attested on 1 device');
  await expectAccessible(page);
});
