import { randomBytes } from 'node:crypto';
import { grantPage } from '@sublet/schemas/http/grants';
import { program, programPage } from '@sublet/schemas/http/programs';
import { type ExampleName, exampleProgram } from '../../firmware/examples.ts';
import type { ApiClient } from '../../system/api-client.ts';
import { changeSettings, unlessRefused } from '../control.ts';
import { create, enrol } from '../install.ts';
import type { Memory } from '../memory.ts';
import { VIRTUAL_FLEETS, type VirtualFleet, type VirtualTask } from './fleets.ts';

const MAC_KEY_BYTES = 32;

async function uploadOnce(
  api: ApiClient,
  { id: task, memoryBytes }: VirtualTask,
  example: ExampleName,
) {
  const label = `${example}.ts (demo)`;
  const { items } = programPage.parse(await api.get('/programs', { task }));
  const uploaded = items.find((one) => one.label === label);
  if (uploaded) return uploaded;

  const query = new URLSearchParams({ label, memoryBytes: String(memoryBytes ?? '') });
  const path = `/tasks/${task}/programs?${query.toString()}`;
  return program.parse(await api.postModule(path, await exampleProgram(example)));
}

async function equip(api: ApiClient, { id, granted = [], macKey }: VirtualTask): Promise<void> {
  const { items } = grantPage.parse(await api.get('/grants', { task: id, state: 'requested' }));
  for (const grant of items.filter(({ need }) => granted.includes(need))) {
    await api.post(`/grants/${grant.id}/approve`);
  }
  if (macKey === undefined) return;
  const value = randomBytes(MAC_KEY_BYTES).toString('hex');
  await api.put(`/tasks/${id}/secrets/${macKey}`, { use: 'mac', value, encoding: 'hex' });
}

async function installTask(api: ApiClient, task: VirtualTask, fleet: VirtualFleet): Promise<void> {
  const { id, tenant, tier, approved, waiting } = task;
  await create(api, '/tasks', { id, tenant, tier });
  const first = await uploadOnce(api, task, approved);
  if (first.state === 'uploaded') await api.post(`/programs/${first.id}/approve`);
  if (waiting) await uploadOnce(api, task, waiting);
  await equip(api, task);

  const devices = { ids: fleet.devices.map((device) => device.id) };
  await create(api, '/placements/bulk', { action: 'place', task: id, devices });
}

/** Safe to repeat. */
export async function installVirtualFleets(api: ApiClient, memory: Memory): Promise<void> {
  for (const fleet of VIRTUAL_FLEETS) {
    await create(api, '/fleets', { id: fleet.id, name: fleet.name });
    await unlessRefused(changeSettings(api, fleet.id, fleet.settings));
    for (const device of fleet.devices) {
      await unlessRefused(enrol(api, memory, { ...device, fleet: fleet.id, tags: ['virtual'] }));
    }
    for (const task of fleet.tasks) await unlessRefused(installTask(api, task, fleet));
  }
}
