import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { freePort, LOOPBACK } from '@sublet/infra/system/ports';
import { DAY_MS } from '@sublet/schemas/durations';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { countedTicks } from '../metering/fixture.ts';
import { FAULTY, keeper, spinner, worker } from './device-programs.ts';
import { expectExactUsage } from './exact-usage.ts';
import { eventually, runsOn, startRig } from './fixture.ts';

const BRIEF_SLICE_MS = 50;
const TURN_MS = { air: 1, noise: 2, soil: 3 };

let rig;
let api;
beforeAll(async () => {
  const tasks = {
    air: { wasm: worker(TURN_MS.air) },
    noise: { wasm: worker(TURN_MS.noise) },
    soil: { wasm: worker(TURN_MS.soil) },
    mover: { wasm: worker(1) },
    keeper: { wasm: keeper },
    spinner: { wasm: spinner },
    'brief-spinner': { wasm: spinner, tier: 'priority' },
    ...FAULTY,
  };
  rig = await startRig(tasks);
  api = rig.app.api;
  await api.put('/tiers/priority', { name: 'Priority', kind: 'shared', sliceMs: BRIEF_SLICE_MS });
});
afterAll(() => rig?.stop());

/** The device is switched off after the test, and must not have crashed by itself. */
async function withDevice(id, tasks, options, body) {
  const watched = await rig.addDevice(id, tasks, options);
  try {
    await body(watched);
  } finally {
    await watched.device.cutPower();
    expect(watched.failures).toEqual([]);
  }
}

const stateOf = (id) => api.get(`/devices/${id}/state`);
const ban = (task, device) => api.post('/bans', { reason: 'A test', task, device });
const banState = async ({ id }) => (await api.get(`/bans/${id}`)).state;
const shows = (id, state) => eventually(async () => expect(await stateOf(id)).toMatchObject(state));

async function eventsOf(id, kind) {
  const { items } = await api.get(`/devices/${id}/timeline?limit=200`);
  return items.filter((entry) => entry.source === 'device' && entry.kind === kind);
}

describe.concurrent('running tenants', () => {
  test("three tenants' usage equals the device's own counters exactly", () =>
    withDevice('three', Object.keys(TURN_MS), {}, async (three) => {
      await runsOn(three, 'soil');
      await runsOn(three, 'soil');
      await expectExactUsage(rig.app, 'three', three, Object.keys(TURN_MS));

      for (const { task, ticks, slices } of three.latest().tasks) {
        expect(ticks).toBeGreaterThanOrEqual(TURN_MS[task] * (slices - 1));
      }
      const { version, digest } = rig.image;
      await shows('three', { inventory: { firmware: { chip: 'linux', version, digest } } });
    }));

  test('a ban stops one task until it is lifted', () =>
    withDevice('banning', ['air', 'noise'], {}, async (device) => {
      await runsOn(device, 'noise');
      const issued = await ban('noise', 'banning');
      await eventually(async () => expect(await banState(issued)).toBe('applied'));
      await eventually(() => expect(device.latest().banned).toMatchObject([{ task: 'noise' }]));
      const ticksAtBan = device.ticksOf('noise');
      await runsOn(device, 'air');
      expect(device.ticksOf('noise')).toBe(ticksAtBan);

      await api.post(`/bans/${issued.id}/lift`);
      await runsOn(device, 'noise');
      expect(device.boots).toEqual(['power_on']);
    }));

  test('after a change of tier, ticks are counted in the new one alone', () =>
    withDevice('moving', ['mover'], {}, async (device) => {
      await runsOn(device, 'mover', 'standard');
      await api.patch('/tasks/mover', { tier: 'priority' });
      await runsOn(device, 'mover', 'priority');
      const standardTicks = device.ticksOf('mover', 'standard');
      await runsOn(device, 'mover', 'priority');

      await expectExactUsage(rig.app, 'moving', device, ['mover']);
      expect(await countedTicks(rig.app, 'task=mover&tier=standard')).toBe(standardTicks);
    }));

  test('an endless loop is preempted, and its neighbour runs', () =>
    withDevice('looping', ['brief-spinner', 'air'], {}, async (device) => {
      const loop = () => device.latest()?.tasks.find(({ task }) => task === 'brief-spinner');
      await eventually(() => expect(loop()?.preemptions).toBeGreaterThan(2));
      await runsOn(device, 'air');
      expect(loop().ticks).toBeLessThanOrEqual(BRIEF_SLICE_MS * (loop().slices + 1));
      expect(device.logOf('brief-spinner')).toEqual(['spinning']);
      expect(device.latest().banned).toEqual([]);
    }));

  test('each kind of fault bans its task alone, with no reboot', () =>
    withDevice('faults', [...Object.keys(FAULTY), 'air'], {}, async (device) => {
      const expected = Object.entries(FAULTY).map(([task, { trap }]) =>
        expect.objectContaining({ task, trap, program: rig.programIds.get(task) }),
      );
      await eventually(async () => {
        expect(await eventsOf('faults', 'crash')).toEqual(expect.arrayContaining(expected));
      });
      const { banned } = await stateOf('faults');
      expect(banned.map(({ task }) => task).sort()).toEqual(Object.keys(FAULTY).sort());
      expect(banned.every(({ cause }) => cause === 'crash')).toBe(true);

      await runsOn(device, 'air');
      expect(device.boots).toEqual(['power_on']);
    }));

  test('a desired state of several kilobytes is applied whole', async () => {
    const idle = Array.from({ length: 15 }, (_, index) => `${'idle-'.repeat(12)}${index}`);
    for (const id of idle) await api.post('/tasks', { id, tenant: 'air-co', tier: 'spot' });

    await withDevice('crowded', [...idle, 'soil'], {}, async (device) => {
      await runsOn(device, 'soil');
      const { desired } = await api.get('/devices/crowded/desired');
      expect(JSON.stringify(desired).length).toBeGreaterThan(2048);
      await shows('crowded', { lastReport: { desiredVersion: desired.version } });
      const { tasks } = (await stateOf('crowded')).inventory;
      expect(tasks.filter(({ state }) => state === 'no_program')).toHaveLength(15);
    });
  });
});

describe.concurrent('sleep and resets', () => {
  // Only the test ends a sleep this long.
  const sleepy = { settings: { sleepMs: DAY_MS } };

  async function asleep(id, { device, latest }) {
    await eventually(() => expect([device.state, latest()?.sleeping]).toEqual(['resting', true]));
    await shows(id, { presence: 'sleeping' });
  }

  /** The radio comes up only at a wake when a report is due, so it may take several. */
  function wakeUntil({ device }, check) {
    return eventually(() => {
      device.wake();
      return check();
    }, 600);
  }

  test('deep sleep keeps the epoch, the counters and kept bytes', () =>
    withDevice('sleeper', ['keeper'], sleepy, async (sleeper) => {
      await asleep('sleeper', sleeper);
      await wakeUntil(sleeper, () => expect(sleeper.latest().tasks[0].slices).toBeGreaterThan(2));
      await asleep('sleeper', sleeper);

      const counts = sleeper.logOf('keeper').map((line) => line.length);
      expect(counts.length).toBeGreaterThan(1);
      expect(counts).toEqual(counts.map((_, index) => index + 1));
      const { wakeCycles, sleepMs } = sleeper.latest();
      expect(wakeCycles).toBeGreaterThan(1);
      expect(sleepMs).toBeGreaterThan(0);
      expect(sleeper.epochs()).toHaveLength(1);
      expect(new Set(sleeper.boots.slice(1))).toEqual(new Set(['deep_sleep']));
      await eventually(async () => {
        expect(await countedTicks(rig.app, 'device=sleeper')).toBe(sleeper.ticksOf('keeper'));
      });
    }));

  test('a ban issued during sleep is pending, and then holds through later wakes', () =>
    withDevice('dozer', ['keeper'], sleepy, async (dozer) => {
      await asleep('dozer', dozer);
      const issued = await ban('keeper', 'dozer');
      await eventually(async () => {
        expect((await api.get('/devices/dozer/desired')).published).toBe(true);
      });
      expect(await banState(issued)).toBe('pending');

      await wakeUntil(dozer, async () => expect(await banState(issued)).toBe('applied'));
      const [turns, { wakeCycles }] = [dozer.logOf('keeper').length, dozer.latest()];
      await wakeUntil(dozer, () => expect(dozer.latest().wakeCycles).toBeGreaterThan(wakeCycles));
      expect(dozer.logOf('keeper')).toHaveLength(turns);
    }));

  test('after a power cut the snapshot is sent, a new epoch begins and nobody is banned', () => {
    const task = 'brief-spinner';
    // With reports this rare, only the snapshot knows of the latest ticks.
    const options = { settings: { reportIntervalMs: DAY_MS }, flags: { snapshotIntervalMs: 300 } };
    return withDevice('cut', [task], options, async (cut) => {
      const saved = async () => JSON.parse(await readFile(join(cut.dir, 'flash/usage0'), 'utf8'));
      await shows('cut', { inventory: { tasks: [{ task }] } });
      await eventually(async () => {
        expect((await saved()).tasks[0].ticks).toBeGreaterThan(cut.ticksOf(task) + 200);
      });
      await cut.device.cutPower();
      const snapshot = await saved();

      cut.device.start();
      await eventually(() => expect(cut.logOf(task)).toHaveLength(2));
      await eventually(() => expect(cut.latest().epoch).not.toBe(snapshot.epoch));
      const receipts = [expect.objectContaining({ task })];
      expect(cut.reports.find(({ final }) => final)).toEqual({ ...snapshot, receipts });
      expect(cut.latest()).toMatchObject({ banned: [], health: { resetReason: 'power_on' } });
      await expectExactUsage(rig.app, 'cut', cut, [task]);
      expect(await eventsOf('cut', 'crash')).toEqual([]);
    });
  });

  async function expectBlamed(id, watched, reset) {
    await shows(id, {
      banned: [{ task: 'spinner', cause: 'crash' }],
      health: { resetReason: reset },
    });
    expect(await eventsOf(id, 'crash')).toMatchObject([{ task: 'spinner', trap: reset }]);
    await runsOn(watched, 'air');
    expect(watched.boots).toEqual(['power_on', reset]);
    expect(watched.epochs()).toHaveLength(1);
  }

  test('a panic in a turn bans that task, and the epoch goes on', () =>
    withDevice('panicky', ['air', 'spinner'], {}, async (watched) => {
      watched.device.on('line', ({ text }) => text === 'spinning' && watched.device.panic());
      await expectBlamed('panicky', watched, 'panic');
    }));

  test('the watchdog resets a device whose turn outlasts it', () =>
    withDevice('stuck', ['spinner'], { flags: { watchdogMs: 1500 } }, async (watched) => {
      // A neighbour that wakes cuts into the turn, and the watchdog is fed each time.
      await eventually(() => expect(watched.boots).toContain('watchdog'));
      await api.post('/placements', { task: 'air', device: 'stuck' });
      await expectBlamed('stuck', watched, 'watchdog');
    }));

  test("an operator's restart happens once, and costs no tick", () =>
    withDevice('restarted', ['soil'], {}, async (watched) => {
      await runsOn(watched, 'soil');
      await api.post('/devices/restart', { devices: { ids: ['restarted'] } });
      await shows('restarted', { health: { resetReason: 'restart' }, banned: [] });
      await runsOn(watched, 'soil');

      await expectExactUsage(rig.app, 'restarted', watched, ['soil']);
      expect(watched.boots).toEqual(['power_on', 'restart']);
      expect(watched.epochs()).toHaveLength(1);
    }));
});

describe.concurrent('connection settings', () => {
  const connectionOf = (id) => api.get(`/devices/${id}/connection`);
  const connectionShows = (id, expected) =>
    eventually(async () => expect(await connectionOf(id)).toMatchObject(expected));

  test('a renewed certificate is the one used from then on, even after a power cut', () =>
    withDevice('renewed', ['air'], {}, async (watched) => {
      await connectionShows('renewed', { takesSettings: true });
      await api.post('/devices/connection/renew', { devices: { ids: ['renewed'] } });
      await connectionShows('renewed', { changes: [{ setting: 'certificate', state: 'applied' }] });

      await watched.device.cutPower();
      await writeFile(join(watched.dir, 'identity/cert.pem'), 'no longer a certificate');
      const linesBefore = watched.lines.length;
      watched.device.start();
      await eventually(() => expect(watched.epochs()).toHaveLength(2));
      await shows('renewed', { lastReport: { epoch: watched.latest().epoch } });
      expect(watched.lines.slice(linesBefore).filter(({ up }) => up === false)).toEqual([]);
    }));

  test('a wrong broker address is given up, and the device comes back', () =>
    withDevice('misled', ['air'], { flags: { trialMs: 1000 } }, async (watched) => {
      await connectionShows('misled', { takesSettings: true });
      const brokerUrl = `mqtts://${LOOPBACK}:${await freePort()}`;
      await api.post('/devices/connection', { devices: { ids: ['misled'] }, brokerUrl });

      await connectionShows('misled', { changes: [{ setting: 'broker', state: 'failed' }] });
      expect(watched.lines).toContainEqual({ type: 'link', up: false, text: 'Connection refused' });
      expect(await eventsOf('misled', 'connection_failed')).toHaveLength(1);
      await expectExactUsage(rig.app, 'misled', watched, ['air']);
    }));
});

test('tasks run on while the broker is down, and their ticks arrive when it is back', () =>
  withDevice('stranded', ['soil'], {}, async (watched) => {
    await runsOn(watched, 'soil');
    await rig.app.broker.kill();
    const failedAttempts = () => watched.lines.filter((line) => line.up === false);
    await eventually(() => expect(failedAttempts().length).toBeGreaterThan(1));
    const before = watched.reports.length;
    const slicesBefore = watched.latest().tasks[0].slices;

    await rig.app.broker.start();
    await eventually(() => expect(watched.reports.length).toBeGreaterThan(before));
    expect(watched.reports[before].tasks[0].slices).toBeGreaterThan(slicesBefore);
    await expectExactUsage(rig.app, 'stranded', watched, ['soil']);
    await shows('stranded', { presence: 'online' });
    expect(watched.boots).toEqual(['power_on']);
  }));
