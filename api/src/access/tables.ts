import type { Role } from '@sublet/schemas/permissions';
import type { Generated } from 'kysely';

declare module '../platform/database.ts' {
  interface Tables {
    users: {
      id: Generated<string>;
      email: string;
      name: string | null;
      role: Role;
      tenant_id: string | null;
      password_hash: string | null;
      oidc_issuer: string | null;
      oidc_subject: string | null;
      recovery_until: Date | null;
      created_at: Generated<Date>;
      last_signed_in_at: Date | null;
    };
    invitations: { user_id: string; secret_hash: Buffer; invited_by: string; expires_at: Date };
    sessions: { id: Generated<string>; user_id: string; secret_hash: Buffer; expires_at: Date };
    api_tokens: {
      id: Generated<string>;
      user_id: string;
      secret_hash: Buffer;
      name: string;
      role: Role;
      tenant_id: string | null;
      created_at: Generated<Date>;
      expires_at: Date | null;
      last_used_at: Date | null;
    };
    password_guesses: { key: string; points: number; expire: string | null };
  }
}
