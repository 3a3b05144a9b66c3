-- One row for each spell of a condition. Resolved rows are the history.
CREATE TABLE alerts (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  kind text NOT NULL,
  -- The task or tenant, for the kinds that group by one. Otherwise empty.
  subject text COLLATE "C" NOT NULL,
  title text NOT NULL,
  detail text NOT NULL,
  link text,
  count integer NOT NULL,
  devices text[] NOT NULL,
  first_seen_at timestamptz(3) NOT NULL,
  -- Null until the condition has lasted. If it passes sooner, the row is deleted unseen.
  opened_at timestamptz(3),
  clear_since timestamptz(3),
  resolved_at timestamptz(3),
  notified_at timestamptz(3),
  -- The lowest count since the last notice, against which growth is measured.
  baseline_count integer NOT NULL,
  peak_count integer NOT NULL,
  peak_title text NOT NULL,
  acknowledged_at timestamptz(3),
  acknowledged_by text,
  silenced_until timestamptz(3)
);
CREATE UNIQUE INDEX alerts_one_unresolved ON alerts (kind, subject) WHERE resolved_at IS NULL;
CREATE INDEX ON alerts (kind, subject, position);

CREATE TABLE alert_settings (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  recipients text[] NOT NULL DEFAULT '{}'
);
INSERT INTO alert_settings DEFAULT VALUES;

-- The broker's count of dropped messages as last seen, and when it last moved.
CREATE TABLE broker_drops (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  messages bigint NOT NULL DEFAULT 0,
  changed_at timestamptz(3)
);
INSERT INTO broker_drops DEFAULT VALUES;

CREATE INDEX device_certificates_expiry ON device_certificates (expires_at) WHERE revoked_at IS NULL;

CREATE TABLE webhooks (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  url text NOT NULL,
  events text[] NOT NULL,
  enabled boolean NOT NULL,
  -- Signing needs the secret itself, so a hash would not do.
  secret text NOT NULL,
  -- After a timeout, nothing is sent to it before this.
  resting_until timestamptz(3),
  created_at timestamptz(3) NOT NULL DEFAULT now()
);

CREATE TABLE webhook_deliveries (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY,
  webhook_id uuid NOT NULL REFERENCES webhooks ON DELETE CASCADE,
  type text NOT NULL,
  -- Text, so that every attempt sends the same bytes.
  body text NOT NULL,
  state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'delivered', 'failed')),
  attempts integer NOT NULL DEFAULT 0,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  next_attempt_at timestamptz(3) DEFAULT now(),
  last_attempt_at timestamptz(3),
  last_status integer,
  last_answer text,
  last_error text,
  CHECK ((state = 'queued') = (next_attempt_at IS NOT NULL))
);
CREATE INDEX ON webhook_deliveries (webhook_id, position);
