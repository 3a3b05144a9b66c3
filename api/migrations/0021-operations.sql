-- Each API process rewrites its row every few seconds, which also proves that writes work.
CREATE TABLE processes (
  id uuid PRIMARY KEY,
  host text NOT NULL,
  roles text[] NOT NULL,
  started_at timestamptz(3) NOT NULL,
  seen_at timestamptz(3) NOT NULL DEFAULT now(),
  -- Null without the ingest role.
  ingest_lag_seconds double precision
) WITH (fillfactor = 20);

CREATE TABLE retention (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  device_usage_days integer NOT NULL DEFAULT 400,
  device_event_days integer NOT NULL DEFAULT 180,
  events_per_device integer NOT NULL DEFAULT 1000,
  refusal_days integer NOT NULL DEFAULT 90,
  alert_days integer NOT NULL DEFAULT 400,
  webhook_delivery_days integer NOT NULL DEFAULT 30,
  audit_days integer NOT NULL DEFAULT 3660,
  -- A day's grace, so that after an upgrade the settings can be read before they are applied.
  next_run_at timestamptz(3) NOT NULL DEFAULT now() + interval '1 day',
  last_run_at timestamptz(3),
  -- Where the whole record begins. Null until something has been removed.
  device_usage_kept_from timestamptz(3),
  audit_kept_from timestamptz(3)
);
INSERT INTO retention DEFAULT VALUES;

-- The same for each device's events, which are also cut by their number.
CREATE TABLE device_event_cuts (
  device_id text COLLATE "C" PRIMARY KEY,
  kept_from timestamptz(3) NOT NULL
);

-- What retention leaves of usage_folded: each day's total, without its hours. Kept for ever, since
-- any month can be corrected, or voided and invoiced again. Late usage can list a day twice.
CREATE TABLE usage_archived (
  month date NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  tier_id text COLLATE "C" NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  -- Days of the month, from 1, and the ticks of each.
  days smallint[] NOT NULL,
  ticks bigint[] NOT NULL,
  PRIMARY KEY (month, task_id, device_id, tier_id)
);
