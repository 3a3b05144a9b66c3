import { email } from '@sublet/schemas/http/access';
import { textLine } from '@sublet/schemas/http/common';
import type { Role } from '@sublet/schemas/permissions';
import { z } from 'zod';
import type { OidcSettings } from '../../platform/oidc-settings.ts';

/** What the provider says of the person who signed in. */
export interface Identity {
  issuer: string;
  subject: string;
  verifiedEmail: string | undefined;
  name: string | undefined;
  groups: string[];
}

type Claims = Record<string, unknown>;

const STAFF_FROM_THE_TOP = ['manufacturer', 'operator', 'viewer'] as const;

/** OpenID Connect allows 255 ASCII characters. It is compared as it is, never trimmed or folded. */
const subject = z.string().regex(/^[\x20-\x7e]{1,255}$/);

/** The address and the word on it come from one source, so that neither vouches for another's. */
function verifiedEmailIn(claims: Claims): string | undefined {
  // Some providers send the flag as text.
  if (claims.email_verified !== true && claims.email_verified !== 'true') return undefined;
  return email.safeParse(claims.email).data;
}

export function identityOf(idToken: Claims, userInfo: Claims, groupsClaim: string): Identity {
  const groups = [idToken[groupsClaim] ?? userInfo[groupsClaim]].flat();
  return {
    issuer: z.string().parse(idToken.iss),
    subject: subject.parse(idToken.sub),
    verifiedEmail: verifiedEmailIn(idToken) ?? verifiedEmailIn(userInfo),
    name: textLine(100).safeParse(idToken.name ?? userInfo.name).data,
    groups: groups.filter((group) => typeof group === 'string'),
  };
}

/** `undefined` for staff in no mapped group. Groups never move a user into or out of a tenant. */
export function roleAfterSignOn(
  current: Role,
  groups: string[],
  { groupsByRole }: OidcSettings,
): Role | undefined {
  if (groupsByRole === undefined || current === 'tenant') return current;
  return STAFF_FROM_THE_TOP.find((role) =>
    groupsByRole[role].some((name) => groups.includes(name)),
  );
}
