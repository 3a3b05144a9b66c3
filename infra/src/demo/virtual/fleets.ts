import { SECOND_MS } from '@sublet/schemas/durations';
import type { FleetSettings } from '@sublet/schemas/http/fleet-settings';
import type { ExampleName } from '../../firmware/examples.ts';

export interface VirtualTask {
  id: string;
  tenant: string;
  tier: string;
  /** In AssemblyScript, so that the demo needs no clang. */
  approved: ExampleName;
  waiting?: ExampleName;
  memoryBytes?: number;
  /** Those of its needs that the demo approves. The rest wait for the operator. */
  granted?: string[];
  /** The name of a MAC key to make for it. */
  macKey?: string;
}

export interface VirtualFleet {
  id: string;
  name: string;
  settings: Partial<FleetSettings>;
  devices: { id: string; name: string }[];
  tasks: VirtualTask[];
}

/** Devices that run the real firmware, as processes on this machine. */
export const VIRTUAL_FLEETS: VirtualFleet[] = [
  {
    id: 'demo-virtual',
    name: 'Virtual devices (demo)',
    settings: { reportIntervalMs: 5 * SECOND_MS },
    devices: ['01', '02', '03'].map((number) => ({
      id: `demo-virtual-${number}`,
      name: `Virtual device ${number} (demo)`,
    })),
    tasks: [
      {
        id: 'demo-moving-average',
        tenant: 'demo-airwatch',
        tier: 'standard',
        approved: 'average',
        waiting: 'checksum',
      },
      { id: 'demo-checksum', tenant: 'demo-kerbside', tier: 'priority', approved: 'checksum' },
      { id: 'demo-thermostat', tenant: 'demo-gridsense', tier: 'deadline', approved: 'control' },
      {
        id: 'demo-witness',
        tenant: 'demo-airwatch',
        tier: 'standard',
        approved: 'witness',
        memoryBytes: 4096,
        granted: ['sensor:temperature', 'service:mac'],
        macKey: 'stamp',
      },
      {
        id: 'demo-neighbour',
        tenant: 'demo-kerbside',
        tier: 'standard',
        approved: 'neighbour',
        memoryBytes: 4096,
        granted: ['service:mac', 'peer:demo-witness'],
      },
    ],
  },
  {
    id: 'demo-virtual-sleepers',
    name: 'Virtual sleepers (demo)',
    settings: { reportIntervalMs: 10 * SECOND_MS, sleepMs: 10 * SECOND_MS },
    devices: [{ id: 'demo-virtual-04', name: 'Virtual sleeper 04 (demo)' }],
    tasks: [
      { id: 'demo-wake-counter', tenant: 'demo-quietmap', tier: 'standard', approved: 'counter' },
    ],
  },
];
