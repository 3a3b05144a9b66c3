import { z } from 'zod';

export const deviceEnergy = z
  .object({
    batteryMah: z.int().nullable().meta({ description: 'Null is mains.' }),
    observedMs: z.number().meta({ description: 'The time reported in the last 7 days.' }),
    averageMa: z.number().nullable().meta({ description: 'Null without any.' }),
    batteryLifeHours: z.number().nullable().meta({ description: 'From a full charge.' }),
  })
  .meta({ id: 'DeviceEnergy' });
export type DeviceEnergy = z.infer<typeof deviceEnergy>;

const portion = z.object({
  energyMwh: z.number(),
  share: z.number().meta({ description: "Of the fleet's energy, from 0 to 1." }),
});

export const fleetEnergy = z
  .object({
    energyMwh: z.number(),
    tenants: z.array(portion.extend({ tenant: z.string() })),
    overhead: portion.meta({ description: "Idling, the radio and sleep, which are no tenant's." }),
    shortestLife: z.object({ device: z.string(), batteryLifeHours: z.number() }).nullable(),
  })
  .meta({ id: 'FleetEnergy', description: 'Estimates for the last 7 days.' });
export type FleetEnergy = z.infer<typeof fleetEnergy>;

export const tenantEnergy = z
  .object({ energyMwh: z.number() })
  .meta({ id: 'TenantEnergy', description: "An estimate for its tasks' last 7 days." });
