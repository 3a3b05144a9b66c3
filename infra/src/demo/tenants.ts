import { ORDINARY_WORKLOAD as ordinary, type Workload } from '../simulator/workload.ts';

export const DEMO_TENANTS = [
  { id: 'demo-airwatch', name: 'Airwatch (demo)', currency: 'EUR' },
  { id: 'demo-kerbside', name: 'Kerbside Parking (demo)', currency: 'EUR' },
  { id: 'demo-quietmap', name: 'Quietmap (demo)', currency: 'EUR' },
  { id: 'demo-gridsense', name: 'Gridsense (demo)', currency: 'USD' },
  { id: 'demo-fieldnote', name: 'Fieldnote Agronomy (demo)', currency: 'EUR' },
];

export type DemoFleetId = 'demo-street' | 'demo-buildings' | 'demo-fields';

interface DemoTask {
  id: string;
  tenant: string;
  tier: string;
  sizesKib: { stack: number; memory: number; code: number };
  /** It is placed on every nth device of each of these fleets. */
  onEvery: Partial<Record<DemoFleetId, number>>;
  workload: Workload;
}

export const DEMO_TASKS: DemoTask[] = [
  {
    id: 'demo-air-quality',
    tenant: 'demo-airwatch',
    tier: 'standard',
    sizesKib: { stack: 8, memory: 32, code: 46 },
    onEvery: { 'demo-street': 1, 'demo-buildings': 2 },
    workload: { ...ordinary, share: 0.13, peakHour: 8, swing: 0.35, weekend: 0.85 },
  },
  {
    id: 'demo-smoke-alert',
    tenant: 'demo-airwatch',
    tier: 'deadline',
    sizesKib: { stack: 4, memory: 8, code: 12 },
    onEvery: { 'demo-buildings': 1 },
    workload: { ...ordinary, share: 0.03, swing: 0.05 },
  },
  {
    id: 'demo-pollen-model',
    tenant: 'demo-airwatch',
    tier: 'spot',
    sizesKib: { stack: 16, memory: 64, code: 118 },
    onEvery: { 'demo-street': 4, 'demo-fields': 2 },
    workload: { ...ordinary, share: 0.14, peakHour: 2, swing: 0.9, crashesPerDay: 0.02 },
  },
  {
    id: 'demo-bay-occupancy',
    tenant: 'demo-kerbside',
    tier: 'priority',
    sizesKib: { stack: 12, memory: 64, code: 88 },
    onEvery: { 'demo-street': 2 },
    workload: { ...ordinary, share: 0.21, peakHour: 12, swing: 0.75, weekend: 0.7 },
  },
  {
    id: 'demo-traffic-count',
    tenant: 'demo-kerbside',
    tier: 'standard',
    sizesKib: { stack: 8, memory: 24, code: 34 },
    onEvery: { 'demo-street': 3 },
    workload: { ...ordinary, share: 0.12, peakHour: 16, swing: 0.8, weekend: 0.55 },
  },
  {
    id: 'demo-noise-map',
    tenant: 'demo-quietmap',
    tier: 'standard',
    sizesKib: { stack: 16, memory: 48, code: 72 },
    onEvery: { 'demo-street': 1 },
    workload: { share: 0.1, peakHour: 19, swing: 0.55, weekend: 1.3, crashesPerDay: 0.03 },
  },
  {
    id: 'demo-sound-classifier',
    tenant: 'demo-quietmap',
    tier: 'spot',
    sizesKib: { stack: 24, memory: 96, code: 204 },
    onEvery: { 'demo-street': 5, 'demo-buildings': 4 },
    workload: { share: 0.17, peakHour: 22, swing: 0.7, weekend: 1.4, crashesPerDay: 0.05 },
  },
  {
    id: 'demo-load-metering',
    tenant: 'demo-gridsense',
    tier: 'priority',
    sizesKib: { stack: 6, memory: 16, code: 28 },
    onEvery: { 'demo-buildings': 1 },
    workload: { ...ordinary, share: 0.16, peakHour: 11, swing: 0.5, weekend: 0.5 },
  },
  {
    id: 'demo-fault-detector',
    tenant: 'demo-gridsense',
    tier: 'deadline',
    sizesKib: { stack: 8, memory: 16, code: 22 },
    onEvery: { 'demo-buildings': 3, 'demo-street': 6 },
    workload: { ...ordinary, share: 0.07, swing: 0.1 },
  },
  {
    id: 'demo-demand-forecast',
    tenant: 'demo-gridsense',
    tier: 'spot',
    sizesKib: { stack: 16, memory: 80, code: 140 },
    onEvery: { 'demo-buildings': 2 },
    workload: { ...ordinary, share: 0.15, peakHour: 3, swing: 1 },
  },
  {
    id: 'demo-soil-moisture',
    tenant: 'demo-fieldnote',
    tier: 'standard',
    sizesKib: { stack: 4, memory: 8, code: 14 },
    onEvery: { 'demo-fields': 1 },
    workload: { ...ordinary, share: 0.36, swing: 0.3 },
  },
  {
    id: 'demo-frost-watch',
    tenant: 'demo-fieldnote',
    tier: 'priority',
    sizesKib: { stack: 4, memory: 12, code: 18 },
    onEvery: { 'demo-fields': 1, 'demo-street': 7 },
    workload: { ...ordinary, share: 0.15, peakHour: 5, swing: 0.85 },
  },
];

export function workloadOf(task: string): Workload {
  return DEMO_TASKS.find(({ id }) => id === task)?.workload ?? ordinary;
}
