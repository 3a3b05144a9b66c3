// The fleet that the benchmark loads. Everything follows from a device's number, so the SQL that
// writes its past and the reports that continue it agree.

export const HISTORY_DAYS = 90;
export const FLEETS = 5;
export const TENANTS = 100;
export const TIERS = ['spot', 'standard', 'priority', 'deadline'];
export const TASKS = TENANTS * TIERS.length;

/** Real fleets are lopsided: this tenant also has a task on every device of one fleet. */
export const LARGE_TENANT = 'tenant-0';
export const WIDE_TASK = { id: 'tenant-0-wide', tier: 'standard', fleet: 'fleet-0' };

/** One tenant in this many has an invoice for every month that has ended. */
export const INVOICED_EVERY = 10;

/** The device pages are opened for one device in this many. */
export const OPENED_EVERY = 101;

export const deviceId = (n: number) => `device-${String(n).padStart(6, '0')}`;
export const fleetId = (n: number) => `fleet-${n % FLEETS}`;
export const tenantId = (n: number) => `tenant-${n}`;

export function taskOf(n: number) {
  const tenant = tenantId(Math.floor(n / TIERS.length));
  const tier = TIERS[n % TIERS.length] ?? '';
  return { id: `${tenant}-${tier}`, tenant, tier };
}

/** Two tasks of different tenants, so that each task runs in two fleets. */
export function tasksOn(device: number): { id: string; tier: string }[] {
  const tasks = [taskOf(device % TASKS), taskOf((device * 21 + 101) % TASKS)];
  return fleetId(device) === WIDE_TASK.fleet ? [...tasks, WIDE_TASK] : tasks;
}
