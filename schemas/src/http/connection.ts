import { z } from 'zod';
import { instant } from './common.ts';
import { deviceSelection } from './devices.ts';

export const MAX_SSID_BYTES = 32;
export const MAX_BROKER_URL_LENGTH = 127;
export const MAX_RENEWALS_AT_ONCE = 10_000;

export const ssid = z
  .string()
  .refine(
    (text) => text !== '' && new TextEncoder().encode(text).length <= MAX_SSID_BYTES,
    `must be 1 to ${MAX_SSID_BYTES} bytes in UTF-8`,
  )
  .refine((text) => !/[\p{Cc}\p{Cs}]/u.test(text), 'must have no control characters');

export const wifiPassword = z
  .string()
  .regex(
    /^(|[\x20-\x7e]{8,63}|[0-9a-fA-F]{64})$/,
    'must be 8 to 63 printable ASCII characters, 64 hex digits, or empty for an open network',
  )
  .meta({ description: 'Empty for an open network. No answer ever holds it.', writeOnly: true });

const HOST_AND_PORT = /^mqtts:\/\/([a-z0-9]([a-z0-9._-]*[a-z0-9])?|\[[0-9a-f:.]+\])(:[1-9]\d*)?$/i;

export const brokerUrl = z
  .string()
  .trim()
  .max(MAX_BROKER_URL_LENGTH, {
    error: `must be at most ${MAX_BROKER_URL_LENGTH} characters`,
    abort: true,
  })
  .overwrite((text) => text.replace(/\/$/, '').toLowerCase())
  .refine(
    (text) => HOST_AND_PORT.test(text) && URL.canParse(text),
    'must be like mqtts://fleet.example.com:8883, with no user or path',
  );

export const connectionSetting = z
  .enum(['wifi', 'broker', 'certificate'])
  .meta({ id: 'ConnectionSetting' });
export type ConnectionSetting = z.infer<typeof connectionSetting>;

export const connectionState = z.enum(['pending', 'applied', 'failed']).meta({
  id: 'ConnectionState',
  description: '`failed`: the device could not reach the server with it, and fell back.',
});
export type ConnectionState = z.infer<typeof connectionState>;

export const chosenDevices = z.strictObject({ devices: deviceSelection });

export const chosenChanges = chosenDevices.extend({
  setting: connectionSetting.optional().meta({ description: 'By default, all three.' }),
});

export const networkChange = chosenDevices
  .extend({
    wifi: z.strictObject({ ssid, password: wifiPassword }).optional(),
    brokerUrl: brokerUrl.optional(),
    confirmDevices: z.int().optional().meta({
      description: "How many devices will change: the preview's `able`. Required for over one.",
    }),
  })
  .refine((change) => change.wifi ?? change.brokerUrl, 'must have wifi, brokerUrl or both');
export type NetworkChange = z.infer<typeof networkChange>;

export const connectionPreview = z.object({
  selected: z.int(),
  able: z.int().meta({
    description: 'Those with a valid certificate whose firmware has said that it takes settings.',
  }),
});

export const careResult = z
  .object({
    selected: z.int(),
    changed: z.int().meta({ description: 'It did not apply to the others.' }),
  })
  .meta({ id: 'CareResult' });

export const deviceConnection = z
  .object({
    takesSettings: z.boolean(),
    restart: z.object({ state: z.enum(['pending', 'heard']), requestedAt: instant }).nullable(),
    changes: z
      .array(
        z.object({
          setting: connectionSetting,
          value: z.string().meta({ description: 'The SSID, the URL or the serial.' }),
          state: connectionState,
          requestedAt: instant,
          settledAt: instant.nullable(),
        }),
      )
      .meta({ description: 'The latest change to each setting.' }),
  })
  .meta({ id: 'DeviceConnection' });
export type DeviceConnection = z.infer<typeof deviceConnection>;

export const fleetConnection = z
  .object({
    changes: z.array(
      z.object({
        setting: connectionSetting,
        value: z.string().nullable().meta({ description: 'Null for certificates.' }),
        pending: z.int(),
        applied: z.int(),
        failed: z.int(),
        failedDevices: z.array(z.string()).meta({ description: 'The first few.' }),
      }),
    ),
  })
  .meta({ id: 'FleetConnection' });
export type FleetConnection = z.infer<typeof fleetConnection>;
