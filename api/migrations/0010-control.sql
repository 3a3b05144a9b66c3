ALTER TABLE tiers
  ADD kind text NOT NULL DEFAULT 'shared' CHECK (kind IN ('shared', 'spot', 'deadline')),
  ADD weight integer NOT NULL DEFAULT 1,
  ADD slice_ms integer NOT NULL DEFAULT 2000,
  ADD budget_ms integer,
  ADD period_ms integer;
UPDATE tiers SET kind = 'spot' WHERE id = 'spot';
UPDATE tiers SET weight = 4 WHERE id = 'priority';
UPDATE tiers SET kind = 'deadline', budget_ms = 100, period_ms = 1000 WHERE id = 'deadline';
ALTER TABLE tiers ADD CHECK ((kind = 'deadline') = (budget_ms IS NOT NULL AND period_ms IS NOT NULL));

ALTER TABLE fleets
  ADD policy text NOT NULL DEFAULT 'cooperative' CHECK (policy IN ('cooperative', 'round_robin')),
  -- Every task's turn under round robin.
  ADD slice_ms integer NOT NULL DEFAULT 2000,
  ADD rounds_per_wake integer NOT NULL DEFAULT 1,
  -- Zero: its devices never deep-sleep.
  ADD sleep_ms integer NOT NULL DEFAULT 0,
  ADD report_interval_ms integer NOT NULL DEFAULT 60000;

ALTER TABLE placements
  -- The desired version that announces the task's latest change of tier or size here.
  ADD changed_in_version integer,
  -- And the one that last asked the device to drop a ban of its own making.
  ADD ban_cleared_in_version integer;

ALTER TABLE device_states ADD reported_version bigint;
UPDATE device_states SET reported_version = (state #>> '{live,latest,desiredVersion}')::bigint;

CREATE OR REPLACE VIEW device_presence AS
SELECT
  devices.id AS device_id,
  CASE WHEN overdue_at < now() THEN 'offline' ELSE coalesce(presence, 'never') END AS presence,
  overdue_at,
  last_seen_at,
  coalesce(clock_flagged, false) AS clock_flagged,
  coalesce(reported_version, 0) AS confirmed_version
FROM devices LEFT JOIN device_states ON device_states.device_id = devices.id;

-- Devices whose desired state has yet to reach the broker. A row commits with its change.
CREATE TABLE desired_outbox (
  device_id text COLLATE "C" PRIMARY KEY,
  version integer NOT NULL
);
UPDATE devices SET desired_version = desired_version + 1;
INSERT INTO desired_outbox SELECT id, desired_version FROM devices;

-- The broker retains the same word. If it ever has another, it has lost retained messages.
CREATE TABLE desired_watermark (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  word text NOT NULL
);
INSERT INTO desired_watermark (word) VALUES ('never published');

CREATE TABLE bans (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
  -- Null bans every task of the tenant.
  task_id text COLLATE "C" REFERENCES tasks,
  -- True keeps it to its rows in ban_devices. Otherwise it also covers later placements.
  on_listed_devices boolean NOT NULL,
  cause text NOT NULL CHECK (cause IN ('operator', 'budget')),
  reason text NOT NULL,
  created_at timestamptz(3) NOT NULL,
  created_by text NOT NULL,
  expires_at timestamptz(3),
  lifted_at timestamptz(3),
  lifted_by text
);
CREATE INDEX ON bans (tenant_id) WHERE lifted_at IS NULL;

-- The desired version that announces a ban to a device, or its lifting once it is lifted.
CREATE TABLE ban_devices (
  ban_id uuid NOT NULL REFERENCES bans,
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  version integer NOT NULL,
  PRIMARY KEY (ban_id, device_id)
);
CREATE INDEX ON ban_devices (device_id);

-- What may be running within each ban's scope, and the version from which the device knows not to.
-- That includes a placement whose removal the device has yet to confirm.
CREATE VIEW ban_targets AS
SELECT bans.id AS ban_id, bans.lifted_at, placements.device_id, placements.task_id,
  greatest(coalesce(told.version, placements.removed_in_version), placements.added_in_version) AS version
FROM bans
JOIN tasks ON tasks.tenant_id = bans.tenant_id AND tasks.id = coalesce(bans.task_id, tasks.id)
JOIN placements ON placements.task_id = tasks.id
-- A look-up for each placement. As a join it is planned from statistics that a large ban has outdated.
LEFT JOIN LATERAL (
  SELECT version FROM ban_devices WHERE ban_id = bans.id AND device_id = placements.device_id LIMIT 1
) AS told ON true
WHERE (told.version IS NOT NULL OR NOT (bans.on_listed_devices OR bans.lifted_at IS NOT NULL))
  AND (placements.until IS NULL OR (
    SELECT reported_version BETWEEN placements.added_in_version AND placements.removed_in_version - 1
    FROM device_states JOIN devices ON devices.id = device_id
    WHERE device_id = placements.device_id AND devices.archived_at IS NULL
  ));

CREATE INDEX device_events_faults ON device_events (at) WHERE kind IN ('crash', 'task_banned');

ALTER TABLE billing_profiles
  ADD budget_action text NOT NULL DEFAULT 'warn' CHECK (budget_action IN ('warn', 'spot', 'stop'));

-- Each time that a budget acted. Ended rows stay: they show ingest that `spot` was given.
CREATE TABLE budget_actions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
  month month NOT NULL,
  action text NOT NULL CHECK (action IN ('spot', 'stop')),
  budget numeric NOT NULL,
  ban_id uuid REFERENCES bans,
  started_at timestamptz(3) NOT NULL,
  ended_at timestamptz(3)
);
CREATE UNIQUE INDEX budget_actions_one_open ON budget_actions (tenant_id) WHERE ended_at IS NULL;

-- The tier that each task should be running in, which a spent budget can lower.
CREATE VIEW running_tiers AS
SELECT tasks.id AS task_id, CASE WHEN spent.id IS NULL THEN tasks.tier_id ELSE 'spot' END AS tier_id
FROM tasks LEFT JOIN budget_actions AS spent
  ON spent.tenant_id = tasks.tenant_id AND spent.action = 'spot' AND spent.ended_at IS NULL;
