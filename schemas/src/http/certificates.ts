import { z } from 'zod';
import { instant } from './common.ts';

export const MAX_VALID_CERTIFICATES = 4;

export const serial = z
  .string()
  .regex(/^[0-9a-fA-F]{32}$/, 'must be 32 hex digits')
  .toLowerCase();

export const csr = z.string().meta({
  description: 'A PEM request for a P-256 key. Only the public key is taken from it.',
});

const renewal = z.enum(['offered', 'confirmed', 'superseded']);
export type Renewal = z.infer<typeof renewal>;

export const certificate = z
  .object({
    serial: z.string(),
    state: z.enum(['valid', 'expired', 'revoking', 'revoked']).meta({
      description: '`revoking` until the broker refuses it and its connection has been ended.',
    }),
    keyId: z.string().meta({ description: "The SHA-256 of its public key's DER, in hex." }),
    renewal: renewal.nullable().meta({
      description: 'Null unless it was sent over MQTT to renew another for the same key.',
    }),
    issuedAt: instant,
    expiresAt: instant,
    revokedAt: instant.nullable(),
    enforcedAt: instant.nullable(),
  })
  .meta({ id: 'Certificate' });
export type Certificate = z.infer<typeof certificate>;

export const credentials = z
  .object({
    ca: z.string(),
    cert: z.string(),
    key: z.string().optional().meta({ description: 'Shown once. Absent when a CSR was sent.' }),
  })
  .meta({ id: 'Credentials' });
export type Credentials = z.infer<typeof credentials>;

export const enrolment = z
  .object({
    id: z.string().meta({ description: "The device's." }),
    serial: z.string(),
    mqttUrl: z.string(),
    credentials,
  })
  .meta({ id: 'Enrolment' });

export const rotation = z.strictObject({
  csr: csr.optional(),
  revokeOthers: z.boolean().optional().meta({
    description: 'Revoke the older certificates at once. A device still using one is locked out.',
  }),
});
