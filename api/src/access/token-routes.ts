import {
  type ApiToken,
  apiToken,
  createdApiToken,
  newApiToken,
  uuidParams,
} from '@sublet/schemas/http/access';
import { instantInput, pageOf, pageQuery } from '@sublet/schemas/http/common';
import { roleMay } from '@sublet/schemas/permissions';
import { type InferResult, sql } from 'kysely';
import { z } from 'zod';
import type { Database } from '../platform/database.ts';
import type { Actor } from '../platform/http/actor.ts';
import { readCursor, toPage } from '../platform/http/paging.ts';
import { invalidField, notFound, Problem } from '../platform/http/problem.ts';
import { changeRoute, route } from '../platform/http/route.ts';
import { covers, rolesCoveredBy } from './grants.ts';
import { issueToken } from './tokens.ts';
import { checkGrant } from './users.ts';

const MAX_TOKENS_PER_USER = 1000;

const tokensRoute = { tag: 'API tokens', permission: 'account.own' } as const;

/** The tokens that an actor may see and revoke. */
function tokensWithinReach(db: Database, actor: Actor) {
  const all = db
    .selectFrom('api_tokens as token')
    .innerJoin('users', 'users.id', 'token.user_id')
    .selectAll('token')
    .select(['users.email', 'users.name as user_name']);
  if (roleMay(actor.role, 'users.manage')) return all;

  // A token weaker than its user reaches only the tokens that are no stronger than itself.
  return all.where('user_id', '=', actor.userId).where((row) => {
    const hasUsersRole = row('users.role', '=', actor.role);
    const isCovered = row.and([
      row('token.role', 'in', rolesCoveredBy(actor)),
      row('token.tenant_id', 'is not distinct from', actor.tenantId),
    ]);
    return row.or([hasUsersRole, isCovered]);
  });
}

type TokenRow = InferResult<ReturnType<typeof tokensWithinReach>>[number];

async function findToken(db: Database, actor: Actor, id: string): Promise<TokenRow> {
  const found = await tokensWithinReach(db, actor).where('token.id', '=', id).executeTakeFirst();
  if (!found) throw notFound('token', id);
  return found;
}

function presentToken(row: TokenRow): ApiToken {
  return {
    id: row.id,
    name: row.name,
    user: { id: row.user_id, email: row.email, name: row.user_name },
    role: row.role,
    tenant: row.tenant_id,
    createdAt: row.created_at.toISOString(),
    expiresAt: row.expires_at?.toISOString() ?? null,
    lastUsedAt: row.last_used_at?.toISOString() ?? null,
  };
}

/** A token cannot extend its own life by making a successor. */
async function expiryWithinCallers(db: Database, actor: Actor, wanted: Date | null) {
  if (actor.credential.kind === 'session') return wanted;

  const { expires_at: latest } = await findToken(db, actor, actor.credential.id);
  if (wanted && latest && wanted > latest) {
    const reason = `must not be after ${latest.toISOString()}, when the calling token expires`;
    throw invalidField('expiresAt', reason);
  }
  return wanted ?? latest;
}

async function requireRoomForToken(db: Database, userId: string): Promise<void> {
  await db.selectFrom('users').select('id').where('id', '=', userId).forNoKeyUpdate().execute();
  const owned = await db
    .selectFrom('api_tokens')
    .select('id')
    .where('user_id', '=', userId)
    .execute();
  if (owned.length >= MAX_TOKENS_PER_USER) {
    throw new Problem(409, `A user can have ${MAX_TOKENS_PER_USER} tokens. Revoke one first.`);
  }
}

const listTokens = route({
  ...tokensRoute,
  name: 'listTokens',
  summary: 'List API tokens, newest first',
  description: "A manufacturer sees everyone's. Others see their own.",
  method: 'get',
  path: '/tokens',
  query: pageQuery,
  answer: pageOf(apiToken),
  async handle({ actor, query, db }) {
    let tokens = tokensWithinReach(db, actor);
    const last = readCursor(query.cursor, z.tuple([instantInput, z.uuid()]));
    if (last) {
      tokens = tokens.where(sql<boolean>`(token.created_at, token.id) < (${sql.join(last)})`);
    }

    const rows = await tokens
      .orderBy('token.created_at', 'desc')
      .orderBy('token.id', 'desc')
      .limit(query.limit + 1)
      .execute();
    return toPage(rows, query.limit, {
      keyOf: (row) => [row.created_at, row.id],
      present: presentToken,
    });
  },
});

const createToken = changeRoute({
  ...tokensRoute,
  name: 'createToken',
  summary: 'Create an API token',
  method: 'post',
  path: '/tokens',
  body: newApiToken,
  status: 201,
  answer: createdApiToken,
  action: 'token.create',
  announces: ['access'],
  async handle({ actor, body, db, now }) {
    const { name, role = actor.role } = body;
    const grant = { role, tenantId: body.tenant ?? (role === 'tenant' ? actor.tenantId : null) };
    // First, so that a tenant cannot learn here which other tenants exist.
    if (!covers(actor, grant)) {
      const field = role === actor.role ? 'tenant' : 'role';
      const message = 'must give no access that you lack';
      throw new Problem(403, `${field}: ${message}`, [{ field, message }]);
    }
    await checkGrant(db, grant);

    const expiresAt = await expiryWithinCallers(db, actor, body.expiresAt ?? null);
    if (expiresAt && expiresAt <= now) throw invalidField('expiresAt', 'must be in the future');
    await requireRoomForToken(db, actor.userId);

    const { id, token } = await issueToken(db, { userId: actor.userId, name, grant, expiresAt });
    return {
      answer: { ...presentToken(await findToken(db, actor, id)), token },
      subject: { type: 'token', id },
      details: { name, role, tenant: grant.tenantId, expiresAt },
    };
  },
});

const revokeToken = changeRoute({
  ...tokensRoute,
  name: 'revokeToken',
  summary: 'Revoke an API token',
  method: 'delete',
  path: '/tokens/{id}',
  params: uuidParams,
  action: 'token.revoke',
  announces: ['access'],
  async handle({ actor, params: { id }, db }) {
    const { name, email } = await findToken(db, actor, id);
    await db.deleteFrom('api_tokens').where('id', '=', id).execute();
    return { subject: { type: 'token', id }, details: { name, user: email } };
  },
});

export const tokenRoutes = [listTokens, createToken, revokeToken];
