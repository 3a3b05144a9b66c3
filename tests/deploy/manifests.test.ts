import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { readConfig } from '@sublet/api/platform/config';
import { makeKeys } from '@sublet/infra/production/keys';
import { findHelm } from '@sublet/infra/programs/deployment-tools';
import { repositoryRoot } from '@sublet/infra/system/host';
import { run } from '@sublet/infra/system/run';
import { describe, expect, test } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { newDataDir } from '../support/command.ts';
import { renderCompose } from './compose.ts';

async function render(file, settings) {
  const dir = await newDataDir();
  await mkdir(dir);
  return (await renderCompose(file, dir, settings)).services;
}

describe('Compose', () => {
  const required = { SUBLET_PUBLIC_HOST: 'fleet.example.com', SUBLET_SECRETS_DIR: '/srv/keys' };
  const issuer = { SUBLET_OIDC_ISSUER: 'https://id.example.com' };

  test('the small file takes its own variables and passes others on', async () => {
    const settings = { SUBLET_DATABASE_PASSWORD: 'abc', SUBLET_PORT: '9000', ...issuer };
    const { sublet } = await render('compose.yaml', settings);
    expect(sublet.environment).toMatchObject({
      DATABASE_URL: 'postgres://sublet:abc@database/sublet',
      ...issuer,
    });
    expect(sublet.ports[0]).toMatchObject({ host_ip: '127.0.0.1', published: '9000' });
  });

  test('the production file confines its services and passes settings to the API', async () => {
    const { init, database, ...services } = await render('compose.production.yaml', {
      ...required,
      ...issuer,
      SUBLET_DEVICE_HOST: 'devices.example.com',
      SUBLET_DEVICE_PORT: '18883',
    });
    for (const service of Object.values(services)) {
      expect(service).toMatchObject({ user: '1000:1000', read_only: true, cap_drop: ['ALL'] });
      expect(service.healthcheck.test[0]).toBe('CMD');
    }
    for (const role of ['http', 'ingest', 'jobs']) {
      expect(services[role].environment).toMatchObject({
        ...issuer,
        SUBLET_DEVICE_MQTT_URL: 'mqtts://devices.example.com:18883',
      });
      expect(services[role].volumes).toMatchObject([{ source: '/srv/keys', read_only: true }]);
    }
    expect(services.broker.environment.SUBLET_BROKER_NAMES).toBe('devices.example.com,broker');

    const published = [init, database, ...Object.values(services)].flatMap(({ ports = [] }) =>
      ports.map((port) => `${port.host_ip}:${port.published}`),
    );
    expect(published.sort()).toEqual(['127.0.0.1:18883', '127.0.0.1:443', '127.0.0.1:80']);
  });

  test.each(Object.keys(required))('the production file needs %s', async (name) => {
    await expect(render('compose.production.yaml', { ...required, [name]: '' })).rejects.toThrow(
      name,
    );
  });
});

describe('the Helm chart', () => {
  const chart = join(repositoryRoot, 'infra/helm/sublet');
  const required = [
    'image.repository=images.example.com/sublet',
    'publicHost=fleet.example.com',
    'deviceHost=devices.example.com',
  ];

  async function helm(args, values = []) {
    const settings = [...required, ...values].flatMap((value) => ['--set', value]);
    return run(await findHelm(console.log), [...args, chart, ...settings]);
  }

  async function template(values) {
    const documents = parseAllDocuments(await helm(['template', 'acme'], values));
    expect(documents.flatMap(({ errors }) => errors)).toEqual([]);
    return documents.map((document) => document.toJS());
  }

  const podsOf = (objects) => objects.flatMap(({ spec }) => spec.template ?? []);

  test('passes the linter', async () => {
    expect(await helm(['lint', '--strict'])).toContain('0 chart(s) failed');
  });

  test('has Services that reach ports of its pods, and mounts that exist', async () => {
    const objects = await template([]);
    expect(objects.map(({ kind, metadata }) => `${kind} ${metadata.name}`).sort()).toEqual([
      'Deployment acme-sublet-http',
      'Deployment acme-sublet-ingest',
      'Deployment acme-sublet-jobs',
      'Ingress acme-sublet',
      'Service acme-sublet-broker',
      'Service acme-sublet-devices',
      'Service acme-sublet-http',
      'StatefulSet acme-sublet-broker',
    ]);

    for (const { spec } of objects.filter(({ kind }) => kind === 'Service')) {
      const selected = podsOf(objects).filter(({ metadata }) =>
        Object.entries(spec.selector).every(([label, value]) => metadata.labels[label] === value),
      );
      expect(selected).toHaveLength(1);
      const served = selected[0].spec.containers[0].ports.map(({ name }) => name);
      for (const { targetPort } of spec.ports) expect(served).toContain(targetPort);
    }
    for (const { spec } of objects.filter((object) => object.spec.template)) {
      const { volumes, containers, securityContext } = spec.template.spec;
      const claims = (spec.volumeClaimTemplates ?? []).map(({ metadata }) => metadata);
      const namesOf = (list) => list.map(({ name }) => name).sort();
      expect(namesOf(containers[0].volumeMounts)).toEqual(namesOf([...volumes, ...claims]));
      expect(securityContext.runAsNonRoot).toBe(true);
    }
  });

  test("gives the API settings that it accepts, with `sublet init`'s files", async () => {
    const keysDir = await newDataDir();
    await makeKeys(keysDir, new Date());
    const pods = podsOf(await template(['settings.SUBLET_SLOT_BYTES=1900544']));
    const [{ env }] = pods.find(({ spec }) => spec.containers[0].name === 'http').spec.containers;
    const settings = env.map(({ name, value }) => [name, value.replace('/run/keys', keysDir)]);
    const database = { DATABASE_URL_FILE: '', DATABASE_URL: 'postgres://database/sublet' };

    expect(readConfig({ ...Object.fromEntries(settings), ...database })).toMatchObject({
      mqttUrl: expect.stringMatching(/^mqtts:\/\/sublet%2Fv1:\w{64}@acme-sublet-broker:8884$/),
      mqttTrust: 'authority',
      deviceMqttUrl: 'mqtts://devices.example.com:8883',
      publicUrl: 'https://fleet.example.com',
      slotBytes: 1_900_544,
    });
  });

  test.each([
    ['publicHost=', 'publicHost'],
    ['deviceHost=mqtts://a', 'deviceHost'],
    ['ingest.replica=2', 'replica'],
    ['settings.SUBLET_PORT=1', 'SUBLET_PORT'],
  ])('refuses %s', async (value, cause) => {
    await expect(template([value])).rejects.toThrow(cause);
  });
});
