import { program, programPage } from '@sublet/schemas/http/programs';
import { type ExampleName, exampleProgram } from '../../firmware/examples.ts';
import type { ApiClient } from '../../simulator/api-client.ts';
import { changeSettings, unlessRefused } from '../control.ts';
import { create, enrol } from '../install.ts';
import type { Memory } from '../memory.ts';
import { VIRTUAL_FLEETS, type VirtualFleet, type VirtualTask } from './fleets.ts';

async function uploadOnce(api: ApiClient, task: string, example: ExampleName) {
  const label = `${example}.ts (demo)`;
  const { items } = programPage.parse(await api.get('/programs', { task }));
  const uploaded = items.find((one) => one.label === label);
  if (uploaded) return uploaded;

  const path = `/tasks/${task}/programs?${new URLSearchParams({ label }).toString()}`;
  return program.parse(await api.postModule(path, await exampleProgram(example)));
}

async function installTask(api: ApiClient, task: VirtualTask, fleet: VirtualFleet): Promise<void> {
  const { id, tenant, tier, approved, waiting } = task;
  await create(api, '/tasks', { id, tenant, tier });
  const first = await uploadOnce(api, id, approved);
  if (first.state === 'uploaded') await api.post(`/programs/${first.id}/approve`);
  if (waiting) await uploadOnce(api, id, waiting);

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
