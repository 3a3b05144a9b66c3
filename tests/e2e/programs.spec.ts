import { expect } from '@playwright/test';
import { programSaying } from '../programs/modules.ts';
import { signInAsTenant } from './billing.ts';
import { button, confirm, expectAccessible, report, row, test } from './fixtures.ts';

test.use({ installation: 'programs' });

const PHONE = { width: 375, height: 720 };
const firmware = { chip: 'linux', version: '1.0.0', digest: 'c'.repeat(64) };

test('a tenant follows its program from upload to running', async ({ owner, browser, sublet }) => {
  await sublet.addTenant('birdsong', 'Birdsong Survey');
  const device = await sublet.addDevice('nest-1', ['birdsong']);
  const holds = (seq, program, state, extra = {}) => {
    const inventory = { firmware, tasks: [{ task: 'birdsong', program, state }] };
    return device.report(report({}, { seq, inventory, ...extra }));
  };
  const phone = await (await browser.newContext({ viewport: PHONE })).newPage();
  await signInAsTenant(phone, sublet, 'birdsong');
  const progress = phone.getByRole('list', { name: 'Progress of v1' });

  await test.step('a wrong file is refused by its field, and a dropped module is taken', async () => {
    await phone.goto('/tasks/birdsong');
    await button(phone, 'Upload a program').click();
    await phone.getByLabel('Label').fill('v1');
    const field = phone.getByLabel('WebAssembly module');
    await field.setInputFiles({ name: 'a.wat', mimeType: '', buffer: Buffer.from('(module)') });
    await button(phone.getByRole('dialog'), 'Upload').click();
    await expect(field).toHaveAccessibleDescription(/Convert it with wat2wasm/);
    await expectAccessible(phone);

    const dataTransfer = await phone.evaluateHandle(
      (bytes) => {
        const dragged = new DataTransfer();
        dragged.items.add(new File([new Uint8Array(bytes)], 'birdsong.wasm'));
        return dragged;
      },
      [...programSaying('tweet')],
    );
    await field.dispatchEvent('drop', { dataTransfer });
    await confirm(phone, 'Upload');
    await expect(progress).toContainText('Waiting for an operator');
    expect(await phone.locator('html').evaluate((page) => page.scrollWidth)).toBe(PHONE.width);
  });

  await test.step('the operator is told, reviews it and approves it', async () => {
    await holds(1, null, 'no_program');
    await owner.goto('/');
    await owner.getByRole('link', { name: 'Review 1 program waiting' }).click();
    await button(row(owner, 'birdsong'), 'Review').click();
    await expect(row(owner.getByRole('dialog'), 'Monthly bill')).toBeVisible();
    await expectAccessible(owner);
    await confirm(owner, 'Approve');
    await expect(phone.getByText('Not in the firmware yet on 1 device.')).toBeVisible();
  });

  await test.step('it is released and runs, and its crash is put in words', async () => {
    const { program } = await sublet.api.get('/tasks/birdsong');
    const programs = [{ id: program, flashBytes: 200 }];
    await sublet.api.post('/fleets/default/images', { ...firmware, target: 'linux', programs });
    await expect(progress).toContainText('Waiting for devices to get it');

    const crash = { id: 1, kind: 'crash', task: 'birdsong', program, trap: 'division_by_zero' };
    await holds(2, program, 'ready', { events: [crash] });
    await expect(progress).toContainText('On 1 of 1 device');
    await owner.goto('/bans');
    await expect(row(owner, 'Divided by zero')).toContainText('v1');
  });
  await phone.context().close();
});
