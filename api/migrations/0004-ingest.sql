-- Ingest rewrites these first two tables constantly. Half-empty pages and no index on a changing
-- column let each new row version stay on its page.

-- Whoever changes a device's epochs, holds or usage locks its row here first.
CREATE TABLE device_states (
  device_id text COLLATE "C" PRIMARY KEY REFERENCES devices,
  presence text NOT NULL DEFAULT 'never',
  overdue_at timestamptz(3),
  last_seen_at timestamptz(3),
  clock_flagged boolean NOT NULL DEFAULT false,
  -- What the device last said is banned; null when nothing is.
  banned jsonb,
  -- The state as ingest reads it. The columns above are copies, for queries.
  state json
) WITH (fillfactor = 45);

-- Kept for ever: forgetting an epoch would bill a replayed report again.
CREATE TABLE epochs (
  device_id text COLLATE "C" NOT NULL,
  epoch text COLLATE "C" NOT NULL,
  state json NOT NULL,
  PRIMARY KEY (device_id, epoch)
) WITH (fillfactor = 45);

CREATE TABLE holds (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  epoch text COLLATE "C" NOT NULL,
  -- As reported, so they may name nothing that exists.
  task_id text COLLATE "C" NOT NULL,
  tier_id text COLLATE "C" NOT NULL,
  cause text NOT NULL,
  reported_ticks bigint NOT NULL,
  mark_ticks bigint NOT NULL,
  held_ticks bigint GENERATED ALWAYS AS (greatest(reported_ticks - mark_ticks, 0)) STORED,
  span_from timestamptz(3) NOT NULL,
  span_to timestamptz(3) NOT NULL,
  held_at timestamptz(3) NOT NULL DEFAULT now(),
  UNIQUE (device_id, epoch, task_id, tier_id)
);

-- Ticks that were reported and will never be billed.
CREATE TABLE unbilled_ticks (
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  task_id text COLLATE "C" NOT NULL,
  reason text NOT NULL CHECK (reason IN ('written_off', 'discarded')),
  ticks numeric NOT NULL,
  last_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (device_id, task_id, reason)
);

CREATE TABLE device_events (
  id bigint GENERATED ALWAYS AS IDENTITY,
  device_id text COLLATE "C" NOT NULL,
  at timestamptz(3) NOT NULL,
  -- The device's own name for the event; both null when the server observed it.
  epoch text COLLATE "C",
  event_id text COLLATE "C",
  kind text NOT NULL,
  task_id text COLLATE "C",
  message text,
  PRIMARY KEY (device_id, at, id)
);
CREATE UNIQUE INDEX device_events_once ON device_events (device_id, epoch, event_id)
  WHERE event_id IS NOT NULL;

-- One row per device and cause, so that a flood of bad messages cannot fill the disk.
CREATE TABLE refusals (
  -- Empty for senders that are not enrolled.
  device_id text COLLATE "C" NOT NULL,
  cause text NOT NULL,
  count bigint NOT NULL,
  last_at timestamptz(3) NOT NULL DEFAULT now(),
  detail text NOT NULL,
  sample text NOT NULL,
  PRIMARY KEY (device_id, cause)
);

-- Silence needs no write to become "offline".
CREATE VIEW device_presence AS
SELECT
  devices.id AS device_id,
  CASE WHEN overdue_at < now() THEN 'offline' ELSE coalesce(presence, 'never') END AS presence,
  overdue_at,
  last_seen_at,
  coalesce(clock_flagged, false) AS clock_flagged
FROM devices LEFT JOIN device_states ON device_states.device_id = devices.id;

CREATE VIEW reported_bans AS
SELECT device_id, ban.task COLLATE "C" AS task_id, ban.cause, to_timestamp(ban."untilMs" / 1000.0) AS until
FROM device_states, jsonb_to_recordset(banned) AS ban (task text, cause text, "untilMs" bigint)
WHERE banned IS NOT NULL;
