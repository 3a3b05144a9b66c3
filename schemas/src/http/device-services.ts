import { z } from 'zod';

const partition = z
  .object({
    task: z.string(),
    name: z
      .string()
      .nullable()
      .meta({ description: "Its child program. Null for the task's own." }),
    depth: z.int().meta({ description: 'Its parent is the nearest before it that is less deep.' }),
    memoryBytes: z.int().meta({ description: "All that it can reach, its children's included." }),
    rights: z
      .array(z.string())
      .nullable()
      .meta({ description: 'Null if it can have no children.' }),
    cpuUs: z.int().nullable().meta({
      description: "A child's time since it started, with its descendants'.",
    }),
  })
  .meta({ id: 'Partition' });
export type Partition = z.infer<typeof partition>;

const holding = z.object({ task: z.string(), count: z.int(), bytes: z.int() });

export const deviceServices = z
  .object({
    names: z.array(z.string()).meta({ description: 'The services that its image has.' }),
    sensors: z.array(z.object({ name: z.string(), unit: z.string(), failing: z.boolean() })),
    calls: z.array(z.string()).meta({ description: "The manufacturer's own." }),
    files: z.array(holding.extend({ store: z.string() })),
    mailboxes: z.array(holding).meta({ description: 'Messages that wait.' }),
    taskMemoryBytes: z.int().nullable().meta({ description: 'What all tasks may reserve.' }),
    partitions: z.array(partition).meta({ description: 'Each is followed by its descendants.' }),
  })
  .meta({ id: 'DeviceServices' });
export type DeviceServices = z.infer<typeof deviceServices>;
