import { generatePassword } from '@sublet/api/access/passwords';
import { invitation, type User, user } from '@sublet/schemas/http/access';
import { auditEntry } from '@sublet/schemas/http/audit';
import { pageOf } from '@sublet/schemas/http/common';
import { type Role, role as roles } from '@sublet/schemas/permissions';
import type { ApiClient } from '../system/api-client.ts';
import { formatTable } from '../system/table.ts';
import { create } from './install.ts';
import type { Memory } from './memory.ts';

const TENANT_OF_DEMO_USER = 'demo-airwatch';

const emailOf = (role: Role) => `${role}@demo.localhost`;

async function listUsers(api: ApiClient): Promise<User[]> {
  const users: User[] = [];
  let cursor: string | null = null;
  do {
    const answer: unknown = await api.get('/users', { limit: '1000', ...(cursor && { cursor }) });
    const page = pageOf(user).parse(answer);
    users.push(...page.items);
    cursor = page.nextCursor;
  } while (cursor);
  return users;
}

export async function installUsers(api: ApiClient, { passwords }: Memory): Promise<void> {
  for (const role of roles.options) passwords.value[emailOf(role)] ??= generatePassword();
  await passwords.save();

  const existing = await listUsers(api);
  for (const role of roles.options) {
    const email = emailOf(role);
    const tenant = role === 'tenant' ? TENANT_OF_DEMO_USER : null;
    const known = existing.find((other) => other.email === email);
    const invited = known
      ? await create(api, `/users/${known.id}/invitation`, {})
      : await api.post('/users', { email, name: `Demo ${role}`, role, tenant });
    if (invited === undefined) continue;

    const token = new URL(invitation.parse(invited).link).hash.slice(1);
    await api.post('/invitations/accept', { token, password: passwords.value[email] });
  }
}

/** Asks the audit log: trying the password would count as a wrong guess. */
async function hasOtherPassword(api: ApiClient, { id }: User): Promise<boolean> {
  for (const action of ['user.change_password', 'user.reset_password']) {
    const answer = await api.get('/audit', { action, subjectType: 'user', subjectId: id });
    if (pageOf(auditEntry).parse(answer).items.length > 0) return true;
  }
  return false;
}

export async function describeSignIns(api: ApiClient, { passwords }: Memory): Promise<string> {
  const users = await listUsers(api);
  const rows = [];
  for (const [email, password] of Object.entries(passwords.value)) {
    const found = users.find((other) => other.email === email);
    if (found?.state !== 'active') continue;
    rows.push([found.role, email, (await hasOtherPassword(api, found)) ? '(changed)' : password]);
  }
  if (rows.length === 0) return "The demo's users have been removed.\n";
  return `Sign in to the demo:\n\n${formatTable([['Role', 'Email', 'Password'], ...rows])}\n`;
}
