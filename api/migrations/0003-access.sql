CREATE DOMAIN role_name AS text CHECK (VALUE IN ('manufacturer', 'operator', 'viewer', 'tenant'));

CREATE TABLE users (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  email text COLLATE "C" NOT NULL UNIQUE,
  name text,
  role role_name NOT NULL,
  tenant_id text COLLATE "C" REFERENCES tenants,
  -- Null until the user accepts an invitation.
  password_hash text,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  last_signed_in_at timestamptz(3),
  CHECK ((role = 'tenant') = (tenant_id IS NOT NULL))
);

-- Invitations, sessions and tokens keep only the SHA-256 of their secret.

CREATE TABLE invitations (
  user_id uuid PRIMARY KEY REFERENCES users ON DELETE CASCADE,
  secret_hash bytea NOT NULL UNIQUE,
  -- The inviter has seen the link, so it must not outlast them.
  invited_by uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  expires_at timestamptz(3) NOT NULL
);

CREATE TABLE sessions (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  secret_hash bytea NOT NULL UNIQUE,
  expires_at timestamptz(3) NOT NULL
);
CREATE INDEX ON sessions (user_id);

CREATE TABLE api_tokens (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  user_id uuid NOT NULL REFERENCES users ON DELETE CASCADE,
  secret_hash bytea NOT NULL UNIQUE,
  name text NOT NULL,
  -- A ceiling: each request also keeps within the role that the user has by then.
  role role_name NOT NULL,
  tenant_id text COLLATE "C" REFERENCES tenants,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3),
  last_used_at timestamptz(3),
  CHECK ((role = 'tenant') = (tenant_id IS NOT NULL))
);
CREATE INDEX ON api_tokens (user_id);

-- rate-limiter-flexible dictates these columns and their order.
CREATE TABLE password_guesses (
  key varchar(255) PRIMARY KEY,
  points integer NOT NULL DEFAULT 0,
  expire bigint
);

CREATE INDEX ON audit_log (action, id);
CREATE INDEX ON audit_log (at);
