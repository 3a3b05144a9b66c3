import { SECOND_MS } from '@sublet/schemas/durations';
import type { DeviceProfile } from '../simulator/device.ts';
import { seededRandom } from '../simulator/random.ts';
import type { RunningImage } from '../simulator/updates/flash.ts';
import { standInOf } from '../simulator/updates/stand-in.ts';
import { DEMO_TASKS, type DemoFleetId } from './tenants.ts';

interface DemoFleet {
  id: DemoFleetId;
  name: string;
  chip: string;
  size: number;
  deviceName: string;
  power: 'mains' | 'battery';
  sites: string[];
}

export const DEMO_FLEETS: DemoFleet[] = [
  {
    id: 'demo-street',
    name: 'Street lights (demo)',
    chip: 'esp32s3',
    size: 30,
    deviceName: 'Lamp post',
    power: 'mains',
    sites: ['old-town', 'harbour', 'ring-road'],
  },
  {
    id: 'demo-buildings',
    name: 'Building hubs (demo)',
    chip: 'esp32',
    size: 18,
    deviceName: 'Plant room',
    power: 'mains',
    sites: ['campus', 'harbour'],
  },
  {
    id: 'demo-fields',
    name: 'Field stations (demo)',
    chip: 'esp32c6',
    size: 12,
    deviceName: 'Field station',
    power: 'battery',
    sites: ['orchard', 'vineyard'],
  },
];

export const FIRST_VERSION = '1.0.0-demo';

/** What is wrong with a few devices, for an operator to find. */
export const STAGED = {
  offline: ['demo-street-17', 'demo-buildings-08'],
  neverSeen: 'demo-buildings-18',
  badClock: 'demo-street-09',
  garbled: 'demo-street-28',
  fallsBack: 'demo-street-21',
  altered: 'demo-buildings-14',
  badLinks: ['demo-street-22', 'demo-street-26'],
  crashing: { device: 'demo-street-04', task: 'demo-noise-map' },
};

/** One task ran on these for a week before all else, so that its tenant has an earlier invoice. */
export const PILOT = {
  task: 'demo-smoke-alert',
  devices: ['demo-buildings-01', 'demo-buildings-02', 'demo-buildings-03'],
};

export interface DemoDevice {
  id: string;
  name: string;
  fleet: DemoFleetId;
  tags: string[];
  /** What the demo places on it at first. */
  tasks: string[];
  profile: DeviceProfile;
  firstImage: RunningImage;
}

function deviceOf(fleet: DemoFleet, index: number): DemoDevice {
  const number = String(index + 1).padStart(2, '0');
  const id = `${fleet.id}-${number}`;
  const site = fleet.sites[Math.floor((index * fleet.sites.length) / fleet.size)] ?? 'depot';
  const isBoxed = id === STAGED.neverSeen;
  const tasks = DEMO_TASKS.filter(({ onEvery }, offset) => {
    const every = onEvery[fleet.id];
    return every !== undefined && (index + offset) % every === 0;
  });

  const remark = id === STAGED.altered ? ', with an image altered on purpose' : '';
  const random = seededRandom(id);
  const sleeps = fleet.power === 'battery';
  return {
    id,
    name: `${fleet.deviceName} ${number}${remark} (demo)`,
    fleet: fleet.id,
    tags: [fleet.power, isBoxed ? 'warehouse' : site],
    tasks: isBoxed ? [] : tasks.map((task) => task.id),
    firstImage: standInOf(fleet.chip, FIRST_VERSION),
    profile: {
      reportEveryMs: Math.round(sleeps ? 15 : random.between(5, 15)) * SECOND_MS,
      awakeShare: sleeps ? random.between(0.15, 0.35) : 1,
      busyness: random.between(0.75, 1.25),
      rebootsPerDay: 0.03,
      // The offline devices had a failing supply for weeks before it gave out.
      powerLossesPerDay: STAGED.offline.includes(id) ? 0.5 : 0.02,
    },
  };
}

export const DEMO_DEVICES = DEMO_FLEETS.flatMap((fleet) =>
  Array.from({ length: fleet.size }, (_, index) => deviceOf(fleet, index)),
);
