import { z } from 'zod';
import { id } from '../ids.ts';
import { type Permission, role, rolesByPermission } from '../permissions.ts';
import { instant, instantInput, textLine } from './common.ts';

export const MIN_PASSWORD_LENGTH = 12;
const MAX_PASSWORD_LENGTH = 256;
const MAX_EMAIL_LENGTH = 254;

export const email = textLine(MAX_EMAIL_LENGTH)
  .regex(z.regexes.html5Email, 'must be an email address')
  .toLowerCase();

const typedPassword = z
  .string()
  .max(MAX_PASSWORD_LENGTH, `must be at most ${MAX_PASSWORD_LENGTH} characters`);

const newPassword = typedPassword.min(
  MIN_PASSWORD_LENGTH,
  `must be at least ${MIN_PASSWORD_LENGTH} characters`,
);

const tenantOfRole = id.nullish().meta({ description: 'For the tenant role, and no other.' });

export const uuidParams = z.object({ id: z.uuid('must be a UUID') });

const person = z.object({ id: z.uuid(), email: z.string(), name: z.string().nullable() });

export const signIn = z.strictObject({
  email: textLine(MAX_EMAIL_LENGTH).toLowerCase(),
  password: typedPassword,
});

export const signInMethods = z
  .object({
    passwords: z.enum(['everyone', 'tenants', 'nobody']).meta({ description: 'Who may use one.' }),
    singleSignOn: z.object({ name: z.string(), startUrl: z.string() }).nullable(),
    failure: z.string().nullable().meta({ description: 'That reason, in words.' }),
  })
  .meta({ id: 'SignInMethods' });

export const signOnStart = z.object({
  returnTo: z.string().optional().meta({
    description: 'A page of the dashboard to end on. Anything else leads to its home page.',
  }),
});

export const signOnAnswer = z.object({
  code: z.string().optional(),
  state: z.string().optional(),
  error: z.string().optional(),
});

export const signInMethodsQuery = z.object({
  failure: z
    .string()
    .optional()
    .meta({ description: 'The reason that a single sign-on ended with.' }),
});

const signsInWith = z.array(z.enum(['password', 'single_sign_on']));

export const permission = z
  .enum(Object.keys(rolesByPermission) as Permission[])
  .meta({ id: 'Permission' });

export const session = z
  .object({
    user: person,
    role: role.meta({ description: "With a token, this can be lower than the user's own." }),
    tenant: z.object({ id: z.string(), name: z.string() }).nullable(),
    permissions: z.array(permission),
    signsInWith,
  })
  .meta({ id: 'Session' });
export type Session = z.infer<typeof session>;

export const passwordChange = z.strictObject({ currentPassword: typedPassword, newPassword });

export const user = person
  .extend({
    role,
    tenant: z.string().nullable(),
    state: z.enum(['active', 'invited', 'invitation_expired']),
    signsInWith,
    createdAt: instant,
    lastSignedInAt: instant.nullable(),
  })
  .meta({ id: 'User' });
export type User = z.infer<typeof user>;

export const roleChange = z.strictObject({ role, tenant: tenantOfRole });

export const newUser = roleChange.extend({ email, name: textLine(100).optional() });

export const invitation = z
  .object({
    user,
    link: z.string().meta({ description: 'Shown this once. Pass it to the person invited.' }),
    expiresAt: instant,
  })
  .meta({ id: 'Invitation' });
export type Invitation = z.infer<typeof invitation>;

export const invitationLookup = z.strictObject({
  token: z.string().max(200).meta({ description: 'What follows the # in the link.' }),
});

export const invitationDetails = z
  .object({
    email: z.string(),
    name: z.string().nullable(),
    role,
    tenantName: z.string().nullable(),
    takesPassword: z.boolean().meta({ description: 'If not, it is accepted by single sign-on.' }),
    expiresAt: instant,
  })
  .meta({ id: 'InvitationDetails' });

export const invitationAcceptance = invitationLookup.extend({
  password: newPassword,
  name: textLine(100).optional(),
});

export const newApiToken = z.strictObject({
  name: textLine(100),
  role: role.optional().meta({ description: "By default, and at most, the caller's own." }),
  tenant: tenantOfRole,
  expiresAt: instantInput.nullish().meta({
    description: 'By default never, or when the token that makes this request expires.',
  }),
});

export const apiToken = z
  .object({
    id: z.uuid(),
    name: z.string(),
    user: person,
    role,
    tenant: z.string().nullable(),
    createdAt: instant,
    expiresAt: instant.nullable(),
    lastUsedAt: instant.nullable().meta({ description: 'To within a minute.' }),
  })
  .meta({ id: 'ApiToken' });
export type ApiToken = z.infer<typeof apiToken>;

export const createdApiToken = apiToken
  .extend({ token: z.string().meta({ description: 'Shown this once.' }) })
  .meta({ id: 'CreatedApiToken' });
