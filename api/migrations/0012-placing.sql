ALTER TABLE fleets
  ADD task_slots integer NOT NULL DEFAULT 64 CHECK (task_slots BETWEEN 1 AND 64),
  -- What each device has for its tasks' stacks and memory. Null: not stated, so not checked.
  ADD tenant_memory_bytes integer CHECK (tenant_memory_bytes >= 0),
  ADD open_to_requests boolean NOT NULL DEFAULT false;

-- Gives deadline tiers a common period, so that their shares add up without rounding.
CREATE AGGREGATE least_common_multiple (numeric) (SFUNC = lcm, STYPE = numeric, INITCOND = '1');

CREATE TABLE standing_placements (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  task_id text COLLATE "C" NOT NULL REFERENCES tasks,
  fleet_id text COLLATE "C" REFERENCES fleets ON DELETE CASCADE,
  tag text,
  created_at timestamptz(3) NOT NULL,
  created_by text NOT NULL,
  ended_at timestamptz(3),
  CHECK ((fleet_id IS NULL) <> (tag IS NULL))
);
CREATE UNIQUE INDEX standing_placements_one_in_force ON standing_placements (task_id, fleet_id, tag)
  NULLS NOT DISTINCT WHERE ended_at IS NULL;

-- The devices that each standing placement should cover now.
CREATE VIEW standing_matches AS
SELECT standing.id AS standing_id, devices.id AS device_id
FROM standing_placements AS standing
JOIN devices ON devices.fleet_id = standing.fleet_id OR standing.tag = ANY (devices.tags)
WHERE standing.ended_at IS NULL AND devices.archived_at IS NULL;

-- A row is written with the change that makes a device match, under that device's lock.
CREATE TABLE standing_devices (
  standing_id uuid NOT NULL REFERENCES standing_placements ON DELETE CASCADE,
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  -- The task has been on the device since it joined, so it is not placed there again.
  settled boolean NOT NULL DEFAULT false,
  -- Why the last attempt to place it failed.
  refusal text,
  PRIMARY KEY (standing_id, device_id)
);
CREATE INDEX ON standing_devices (device_id);
CREATE INDEX standing_devices_unsettled ON standing_devices (standing_id) WHERE NOT settled;

-- Such a placement lasts only while some standing placement of its task covers its device.
ALTER TABLE placements ADD by_standing boolean NOT NULL DEFAULT false;

CREATE TABLE tenant_requests (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  task_id text COLLATE "C" NOT NULL REFERENCES tasks,
  kind text NOT NULL CHECK (kind IN ('tier', 'place')),
  -- The tier or the fleet. No foreign key: the request stays on record if that is deleted.
  target_id text COLLATE "C" NOT NULL,
  -- The most devices wanted. Null asks for the whole fleet, later devices too.
  device_count integer CHECK (device_count > 0),
  note text,
  state text NOT NULL DEFAULT 'open' CHECK (state IN ('open', 'approved', 'declined', 'withdrawn')),
  created_at timestamptz(3) NOT NULL,
  created_by text NOT NULL,
  closed_at timestamptz(3),
  closed_by text,
  reason text,
  placed_count integer,
  CHECK ((state = 'open') = (closed_at IS NULL))
);
CREATE INDEX ON tenant_requests (task_id);
CREATE INDEX tenant_requests_open ON tenant_requests (position) WHERE state = 'open';
