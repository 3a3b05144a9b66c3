import { installTenants } from '@sublet/infra/demo/install';
import { openMemory } from '@sublet/infra/demo/memory';
import { installVirtualFleets } from '@sublet/infra/demo/virtual/install';
import { keepReleasesReady } from '@sublet/infra/demo/virtual/releases';
import { createApiClient } from '@sublet/infra/system/api-client';
import { inScratchDir } from '@sublet/infra/system/scratch';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { startApp } from '../support/app.ts';

let app, api;
beforeAll(async () => {
  app = await startApp({ SUBLET_ROLES: 'http' });
  api = createApiClient({ url: app.url(), mqttUrl: app.config.deviceMqttUrl, token: app.token });
});
afterAll(() => app.stop());

/** The server stores that release, and the demo never hears of it. */
function killedAfterUploading(version) {
  async function postBytes(path, bytes) {
    const answer = await api.postBytes(path, bytes);
    if (answer.version === version) throw new Error('Killed');
    return answer;
  }
  return { ...api, postBytes };
}

const versions = async () => (await api.get('/releases')).items.map(({ version }) => version);

test('a demo that is killed as it releases gives no two images one version', () =>
  inScratchDir('test-demo', async (dataDir) => {
    const remember = () => openMemory(dataDir, Date.now());
    const releaseWith = async (client) =>
      keepReleasesReady({ api: client, memory: await remember(), dataDir });
    await installTenants(api);
    await installVirtualFleets(api, await remember());

    await expect(releaseWith(killedAfterUploading('1.1.0-demo'))).rejects.toThrow('Killed');
    const [waiting] = (await api.get('/programs', { status: 'waiting' })).items;
    await api.post(`/programs/${waiting.id}/approve`);

    const killedBefore = { ...api, postBytes: () => Promise.reject(new Error('Killed')) };
    await expect(releaseWith(killedBefore)).rejects.toThrow('Killed');
    await releaseWith(api);
    expect(await versions()).toEqual(['1.2.0-demo', '1.1.0-demo', '1.0.1-demo-crashes-at-boot']);

    // With nothing new, it uploads nothing.
    await releaseWith(killedBefore);
  }));
