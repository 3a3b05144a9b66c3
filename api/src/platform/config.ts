import { DAY_S, MINUTE_S } from '@sublet/schemas/durations';
import { z } from 'zod';
import { oidcEnvironment, oidcSettings, requireWholeOidc } from './oidc-settings.ts';
import { withSecrets } from './secret-settings.ts';
import { SetupError } from './setup-error.ts';

export { SetupError };

const PROCESS_ROLES = ['http', 'ingest', 'jobs'] as const;

function url(protocol: RegExp, example: string) {
  return z.url({ protocol, error: `must be a URL such as ${example}` });
}

function seconds(least: number, most: number) {
  const rule = `must be a whole number of seconds from ${least} to ${most}`;
  return z.coerce.number(rule).int(rule).min(least, rule).max(most, rule);
}

const PORT_RULE = 'must be a port number from 0 to 65535';
const SLOT_RULE = 'must be the bytes in an application partition, such as 0x1d0000';

const SMTP_EXAMPLE = 'smtps://user:password@mail.example.com:465';
const SENDER = /^([^<>,\r\n]*<[^\s<>@]+@[^\s<>@]+>|[^\s<>@,]+@[^\s<>@,]+)$/;
const SENDER_RULE = 'must be an address such as billing@example.com or Name <billing@example.com>';

const environment = z.object({
  DATABASE_URL: z
    .string({ error: 'must be set' })
    .regex(/^postgres(ql)?:\/\//, 'must be a URL such as postgres://user:password@host/sublet'),
  MQTT_URL: url(/^mqtts?$/, 'mqtt://user:password@host:1883'),
  SUBLET_MQTT_TRUST: z
    .enum(['system', 'authority'], 'must be system or authority')
    .default('system'),
  SUBLET_PORT: z.coerce.number(PORT_RULE).int(PORT_RULE).min(0).max(65535, PORT_RULE).default(8080),
  SUBLET_LISTEN_HOST: z.string().default('127.0.0.1'),
  SUBLET_PUBLIC_URL: url(/^https?$/, 'https://sublet.example.com').optional(),
  SUBLET_DEVICE_MQTT_URL: url(/^mqtts?$/, 'mqtts://sublet.example.com:8883'),
  SUBLET_DEVICE_MQTT_INTERNAL_URL: url(/^mqtts$/, 'mqtts://broker:8883').optional(),
  SUBLET_PKI_DIR: z.string({ error: "must name the certificate authority's folder" }),
  SUBLET_ROLES: z
    .string()
    .default(PROCESS_ROLES.join())
    .transform((list) => list.split(',').map((name) => name.trim()))
    .pipe(z.array(z.enum(PROCESS_ROLES, `must be a list of ${PROCESS_ROLES.join(', ')}`))),
  SUBLET_LOG_LEVEL: z.enum(['debug', 'info', 'warn', 'error', 'silent']).default('info'),
  SUBLET_METRICS_TOKEN: z
    .string()
    .regex(/^[!-~]{24,512}$/, 'must be 24 to 512 characters, without spaces')
    .optional(),
  SUBLET_SHUTDOWN_DELAY_SECONDS: seconds(0, 300).default(0),
  SUBLET_SHUTDOWN_SECONDS: seconds(1, 3600).default(20),
  SUBLET_ATTESTATION_INTERVAL_SECONDS: seconds(MINUTE_S, 30 * DAY_S).default(DAY_S),
  SUBLET_TRUST_PROXY: z.coerce
    .number('must be the number of proxies in front of the API')
    .int()
    .min(0)
    .max(10)
    .default(0),
  // Without a host, the mail library would try this machine.
  SUBLET_SMTP_URL: z
    .url({ protocol: /^smtps?$/, hostname: /./, error: `must be a URL such as ${SMTP_EXAMPLE}` })
    .optional(),
  SUBLET_MAIL_FROM: z.string().regex(SENDER, SENDER_RULE).optional(),
  ...oidcEnvironment.shape,
  SUBLET_SLOT_BYTES: z.coerce.number(SLOT_RULE).int(SLOT_RULE).min(65_536, SLOT_RULE).optional(),
  SUBLET_TENANT_WEBHOOKS_ALLOW_PRIVATE: z
    .enum(['true', 'false'], 'must be true or false')
    .default('false'),
  SUBLET_WEBHOOKS_ALLOW_PRIVATE: z
    .enum(['true', 'false'], 'must be true or false')
    .default('false'),
});

function smtpSettings(smtpUrl: string | undefined, from: string | undefined) {
  if (smtpUrl === undefined) return undefined;
  if (from === undefined) {
    throw new SetupError('SUBLET_MAIL_FROM: must be set with SUBLET_SMTP_URL');
  }
  return { url: smtpUrl, from };
}

export type Config = ReturnType<typeof readConfig>;

export function readConfig(env: Record<string, string | undefined>) {
  const given = Object.entries(withSecrets(env)).filter(([, value]) => value !== '');
  const parsed = environment.superRefine(requireWholeOidc).safeParse(Object.fromEntries(given));
  if (!parsed.success) {
    // Values stay out of the message: URLs hold passwords.
    const faults = parsed.error.issues.map((issue) => `${String(issue.path[0])}: ${issue.message}`);
    throw new SetupError(faults.join('\n'));
  }

  const settings = parsed.data;
  return {
    databaseUrl: settings.DATABASE_URL,
    mqttUrl: settings.MQTT_URL,
    mqttTrust: settings.SUBLET_MQTT_TRUST,
    port: settings.SUBLET_PORT,
    listenHost: settings.SUBLET_LISTEN_HOST,
    publicUrl: settings.SUBLET_PUBLIC_URL ?? `http://localhost:${settings.SUBLET_PORT}`,
    deviceMqttUrl: settings.SUBLET_DEVICE_MQTT_URL,
    deviceMqttInternalUrl:
      settings.SUBLET_DEVICE_MQTT_INTERNAL_URL ?? settings.SUBLET_DEVICE_MQTT_URL,
    pkiDir: settings.SUBLET_PKI_DIR,
    roles: settings.SUBLET_ROLES,
    logLevel: settings.SUBLET_LOG_LEVEL,
    metricsToken: settings.SUBLET_METRICS_TOKEN,
    shutdownDelayMs: settings.SUBLET_SHUTDOWN_DELAY_SECONDS * 1000,
    shutdownMs: settings.SUBLET_SHUTDOWN_SECONDS * 1000,
    attestationIntervalMs: settings.SUBLET_ATTESTATION_INTERVAL_SECONDS * 1000,
    trustedProxies: settings.SUBLET_TRUST_PROXY,
    smtp: smtpSettings(settings.SUBLET_SMTP_URL, settings.SUBLET_MAIL_FROM),
    oidc: oidcSettings(settings),
    slotBytes: settings.SUBLET_SLOT_BYTES,
    tenantWebhooksAllowPrivate: settings.SUBLET_TENANT_WEBHOOKS_ALLOW_PRIVATE === 'true',
    webhooksAllowPrivate: settings.SUBLET_WEBHOOKS_ALLOW_PRIVATE === 'true',
  };
}
