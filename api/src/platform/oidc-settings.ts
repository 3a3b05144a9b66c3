import { HOUR_MS } from '@sublet/schemas/durations';
import { z } from 'zod';

const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];
const ISSUER_RULE = 'must be an https URL such as https://login.example.com, or http on loopback';
const HOURS_RULE = 'must be a whole number of hours from 1 to 168';

function isSafeIssuer(text: string): boolean {
  const url = URL.parse(text);
  if (url === null || url.username || url.password || url.search || url.hash) return false;
  const isOnLoopback = url.protocol === 'http:' && LOOPBACK_NAMES.includes(url.hostname);
  return url.protocol === 'https:' || isOnLoopback;
}

const groups = z
  .string()
  .transform((list) => list.split(',').map((name) => name.trim()))
  .pipe(z.array(z.string().min(1, 'must be group names with commas between them')))
  .optional();

export const oidcEnvironment = z.object({
  SUBLET_OIDC_ISSUER: z
    .string()
    .refine(isSafeIssuer, ISSUER_RULE)
    // Given that address, the client library would not check whom the document names as issuer.
    .refine((text) => !text.includes('/.well-known/'), 'must be the issuer, without /.well-known/')
    .optional(),
  SUBLET_OIDC_CLIENT_ID: z.string().optional(),
  SUBLET_OIDC_CLIENT_SECRET: z.string().optional(),
  SUBLET_OIDC_NAME: z.string().max(40, 'must be at most 40 characters').optional(),
  SUBLET_OIDC_SCOPES: z
    .string()
    .refine((scopes) => scopes.split(' ').includes('openid'), 'must include openid')
    .optional(),
  SUBLET_OIDC_SESSION_HOURS: z.coerce
    .number(HOURS_RULE)
    .int(HOURS_RULE)
    .min(1, HOURS_RULE)
    .max(168, HOURS_RULE)
    .optional(),
  SUBLET_OIDC_PASSWORDS: z
    .enum(['everyone', 'tenants', 'nobody'], 'must be everyone, tenants or nobody')
    .optional(),
  SUBLET_OIDC_GROUPS_CLAIM: z.string().optional(),
  SUBLET_OIDC_MANUFACTURER_GROUPS: groups,
  SUBLET_OIDC_OPERATOR_GROUPS: groups,
  SUBLET_OIDC_VIEWER_GROUPS: groups,
});

type Given = z.output<typeof oidcEnvironment>;

const REQUIRED = [
  'SUBLET_OIDC_ISSUER',
  'SUBLET_OIDC_CLIENT_ID',
  'SUBLET_OIDC_CLIENT_SECRET',
] as const;

/** Half a configuration is refused: passwords must never be off with no provider in their place. */
export function requireWholeOidc(given: Given, context: z.RefinementCtx): void {
  const someSetting = oidcEnvironment.keyof().options.find((name) => given[name] !== undefined);
  if (someSetting === undefined) return;
  for (const name of REQUIRED.filter((required) => given[required] === undefined)) {
    context.addIssue({ code: 'custom', path: [name], message: `must be set with ${someSetting}` });
  }
}

export type OidcSettings = NonNullable<ReturnType<typeof oidcSettings>>;

export function oidcSettings(given: Given) {
  const [issuer, clientId, clientSecret] = REQUIRED.map((name) => given[name]);
  if (!issuer || !clientId || !clientSecret) return undefined;

  const groupsByRole = {
    manufacturer: given.SUBLET_OIDC_MANUFACTURER_GROUPS ?? [],
    operator: given.SUBLET_OIDC_OPERATOR_GROUPS ?? [],
    viewer: given.SUBLET_OIDC_VIEWER_GROUPS ?? [],
  };
  const mapsGroups = Object.values(groupsByRole).some((names) => names.length > 0);
  return {
    issuer,
    clientId,
    clientSecret,
    name: given.SUBLET_OIDC_NAME ?? 'single sign-on',
    scopes: given.SUBLET_OIDC_SCOPES ?? 'openid email profile',
    sessionMs: (given.SUBLET_OIDC_SESSION_HOURS ?? 12) * HOUR_MS,
    passwords: given.SUBLET_OIDC_PASSWORDS ?? 'everyone',
    groupsClaim: given.SUBLET_OIDC_GROUPS_CLAIM ?? 'groups',
    groupsByRole: mapsGroups ? groupsByRole : undefined,
  };
}
