import { HOUR_MS } from '@sublet/schemas/durations';
import type { Role } from '@sublet/schemas/permissions';
import type { Config } from '../platform/config.ts';

/** How long a password from the command line works where passwords are turned off. */
const RECOVERY_MS = HOUR_MS;

export function recoveryEnd(now: Date): Date {
  return new Date(now.getTime() + RECOVERY_MS);
}

export function whoUsesPasswords({ oidc }: Config) {
  return oidc?.passwords ?? 'everyone';
}

export function roleUsesPasswords(config: Config, role: Role): boolean {
  const who = whoUsesPasswords(config);
  return who === 'everyone' || (who === 'tenants' && role === 'tenant');
}

/** The hash to check a password against, or null if this user cannot sign in with one now. */
export function usablePasswordHash(
  user: { role: Role; password_hash: string | null; recovery_until: Date | null },
  config: Config,
  now: Date,
): string | null {
  const isRecovering = user.recovery_until !== null && user.recovery_until > now;
  return isRecovering || roleUsesPasswords(config, user.role) ? user.password_hash : null;
}
