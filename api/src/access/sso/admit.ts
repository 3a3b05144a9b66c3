import type { Role } from '@sublet/schemas/permissions';
import { type AuditEntry, recordAudit } from '../../platform/audit.ts';
import type { Database } from '../../platform/database.ts';
import { announce } from '../../platform/live.ts';
import type { OidcSettings } from '../../platform/oidc-settings.ts';
import { endSessions, startSession } from '../sessions.ts';
import {
  findUser,
  grantRole,
  lockRoles,
  selectManufacturers,
  stateOf,
  type UserRow,
} from '../users.ts';
import { type Identity, roleAfterSignOn } from './identity.ts';
import { type SignOnFailure, SignOnRefusal } from './refusal.ts';

interface SignOn {
  identity: Identity;
  settings: OidcSettings;
  address: string | undefined;
  now: Date;
}

type Verdict = { user: UserRow; role: Role } | { user?: UserRow; refusal: SignOnFailure };

/** The user already bound to this identity, or else the one with its address. Locks the row. */
async function lockUser(db: Database, { issuer, subject, verifiedEmail }: Identity) {
  const users = db.selectFrom('users').select('id').forUpdate();
  const bound = users.where('oidc_issuer', '=', issuer).where('oidc_subject', '=', subject);
  let found = await bound.executeTakeFirst();
  if (!found && verifiedEmail !== undefined) {
    found = await users.where('email', '=', verifiedEmail).executeTakeFirst();
  }
  return found && findUser(db, found.id);
}

async function isLastManufacturer(db: Database, user: UserRow): Promise<boolean> {
  const manufacturers = await selectManufacturers(db).limit(2).execute();
  return manufacturers.length === 1 && manufacturers[0]?.id === user.id;
}

async function judge(db: Database, { identity, settings, now }: SignOn): Promise<Verdict> {
  const user = await lockUser(db, identity);
  if (!user) return { refusal: identity.verifiedEmail ? 'unknown_user' : 'email_unverified' };

  const isThisIdentity =
    user.oidc_issuer === identity.issuer && user.oidc_subject === identity.subject;
  if (user.oidc_subject !== null && !isThisIdentity) return { user, refusal: 'other_identity' };
  if (stateOf(user, now) === 'invitation_expired') return { user, refusal: 'invitation_expired' };

  const role = roleAfterSignOn(user.role, identity.groups, settings);
  if (role === undefined) return { user, refusal: 'no_group' };
  if (role !== 'manufacturer' && (await isLastManufacturer(db, user))) {
    return { user, refusal: 'last_manufacturer' };
  }
  return { user, role };
}

async function bind(db: Database, user: UserRow, { issuer, subject, name }: Identity) {
  // Whoever saw the invitation's link must not be able to add a password to the account.
  await db.deleteFrom('invitations').where('user_id', '=', user.id).execute();
  await db
    .updateTable('users')
    .set({ oidc_issuer: issuer, oidc_subject: subject, name: user.name ?? name })
    .where('id', '=', user.id)
    .execute();
}

async function signOnInTransaction(db: Database, signOn: SignOn) {
  const { identity, settings, address, now } = signOn;
  await lockRoles(db);
  const verdict = await judge(db, signOn);

  const audit = (action: string, details: AuditEntry['details']) =>
    recordAudit(db, {
      actor: verdict.user?.email ?? identity.verifiedEmail ?? 'unknown',
      address,
      action,
      subject: { type: 'user', id: verdict.user?.id },
      details,
    });
  const proof = { method: 'single_sign_on', issuer: identity.issuer, subject: identity.subject };

  if ('refusal' in verdict) {
    if (verdict.user && verdict.refusal === 'no_group') await endSessions(db, verdict.user.id);
    await audit('session.sign_in_failed', { ...proof, reason: verdict.refusal });
    return new SignOnRefusal(verdict.refusal);
  }

  const { user, role } = verdict;
  if (user.oidc_subject === null) {
    await bind(db, user, identity);
    await audit('user.link_identity', proof);
  }
  if (role !== user.role) {
    await grantRole(db, user.id, { role, tenantId: null });
    const [from, to] = [user.role, role].map((held) => ({ role: held, tenant: null }));
    await audit('user.change_role', { email: user.email, from, to, cause: 'groups' });
  }
  await audit('session.sign_in', proof);
  await announce(db, ['access']);
  return startSession(db, user.id, now, settings.sessionMs);
}

/** Starts a session for an existing or invited user. It never makes a user. */
export async function admit(db: Database, signOn: SignOn) {
  const outcome = await db.transaction().execute((trx) => signOnInTransaction(trx, signOn));
  // Thrown only now, so that the refusal's audit entry commits.
  if (outcome instanceof SignOnRefusal) throw outcome;
  return outcome;
}
