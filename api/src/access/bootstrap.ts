import { recordAudit } from '../platform/audit.ts';
import { SetupError } from '../platform/config.ts';
import type { Database } from '../platform/database.ts';
import { announce } from '../platform/live.ts';
import { forgetGuesses } from './guess-limits.ts';
import { recoveryEnd } from './password-policy.ts';
import { generatePassword, hashPassword } from './passwords.ts';
import { endSessions } from './sessions.ts';
import { actorOfToken, issueToken } from './tokens.ts';
import { lockRoles, selectManufacturers } from './users.ts';

const OWNER_EMAIL = 'owner@sublet.localhost';
const LOCAL_TOKEN_NAME = 'access.json';
const actor = 'command line';

/** Makes the first manufacturer. Gives `undefined` when there already is one. */
export function ensureOwner(
  db: Database,
): Promise<{ email: string; password: string } | undefined> {
  return db.transaction().execute(async (trx) => {
    await lockRoles(trx);
    if (await selectManufacturers(trx).executeTakeFirst()) return undefined;

    const password = generatePassword();
    const owner = { email: OWNER_EMAIL, role: 'manufacturer' } as const;
    const { id } = await trx
      .insertInto('users')
      .values({
        ...owner,
        name: 'Owner',
        password_hash: await hashPassword(password),
        recovery_until: recoveryEnd(new Date()),
      })
      .returning('id')
      .executeTakeFirstOrThrow();
    const subject = { type: 'user', id };
    await recordAudit(trx, { actor, action: 'user.create', subject, details: owner });
    return { email: OWNER_EMAIL, password };
  });
}

/** A manufacturer's token: the known one for as long as it still is that, or else a new one. */
export function ensureLocalToken(db: Database, knownToken: string | undefined): Promise<string> {
  return db.transaction().execute(async (trx) => {
    await lockRoles(trx);
    if (knownToken !== undefined) {
      const holder = await actorOfToken(trx, knownToken, new Date());
      if (holder?.role === 'manufacturer') return knownToken;
    }

    const owner = await selectManufacturers(trx).executeTakeFirst();
    if (!owner) throw new SetupError('There is no manufacturer to make a token for.');

    const { id, token } = await issueToken(trx, {
      userId: owner.id,
      name: LOCAL_TOKEN_NAME,
      grant: { role: 'manufacturer', tenantId: null },
      expiresAt: null,
    });
    await recordAudit(trx, {
      actor,
      action: 'token.create',
      subject: { type: 'token', id },
      details: { name: LOCAL_TOKEN_NAME, role: 'manufacturer' },
    });
    return token;
  });
}

/**
 * Gives a user a generated password, signs them out everywhere and lifts a sign-in lock. For a
 * while it works even if passwords are turned off: it is the way in when the provider is lost.
 */
export async function resetPassword(db: Database, typedEmail: string): Promise<string> {
  const email = typedEmail.trim().toLowerCase();
  const password = generatePassword();
  const passwordHash = await hashPassword(password);

  await db.transaction().execute(async (trx) => {
    const user = await trx
      .updateTable('users')
      .set({ password_hash: passwordHash, recovery_until: recoveryEnd(new Date()) })
      .where('email', '=', email)
      .returning('id')
      .executeTakeFirst();
    if (!user) throw new SetupError(`No user has the address ${email}.`);

    await trx.deleteFrom('invitations').where('user_id', '=', user.id).execute();
    await endSessions(trx, user.id);
    await forgetGuesses(trx, email);
    const subject = { type: 'user', id: user.id };
    await recordAudit(trx, { actor, action: 'user.reset_password', subject, details: { email } });
    await announce(trx, ['access']);
  });
  return password;
}
