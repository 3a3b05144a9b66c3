ALTER TABLE device_inventories
  ADD on_trial boolean NOT NULL DEFAULT false,
  ADD takes_updates boolean NOT NULL DEFAULT false,
  ADD update_attempt bigint,
  ADD update_stage text,
  ADD update_received_bytes bigint,
  ADD update_reason text;

CREATE TABLE rollouts (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  name text NOT NULL,
  -- Null for a return in which devices go back to different releases.
  release_id text COLLATE "C" REFERENCES releases,
  -- Set only if it is to the whole fleet.
  fleet_id text COLLATE "C" REFERENCES fleets ON DELETE SET NULL,
  tag text,
  return_of uuid REFERENCES rollouts,
  settings jsonb NOT NULL,
  state text NOT NULL
    CHECK (state IN ('running', 'awaiting_approval', 'paused', 'halted', 'completed', 'aborted')),
  wave integer NOT NULL DEFAULT 0,
  last_wave integer NOT NULL CHECK (last_wave >= wave),
  wave_started_at timestamptz(3) NOT NULL,
  soak_started_at timestamptz(3),
  halt_reason text CHECK ((halt_reason IS NOT NULL) = (state = 'halted')),
  -- The fleet's release before this one completed, which a return restores.
  replaced_release_id text COLLATE "C" REFERENCES releases,
  created_at timestamptz(3) NOT NULL,
  created_by text NOT NULL,
  -- It goes on serving late devices after this, so it can still be paused, halted or aborted.
  completed_at timestamptz(3),
  aborted_at timestamptz(3)
);

CREATE TABLE rollout_devices (
  rollout_id uuid NOT NULL REFERENCES rollouts,
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  -- The fleet that it was in. Leaving that ends its part.
  fleet_id text COLLATE "C" NOT NULL,
  release_id text COLLATE "C",
  -- Null if it was left out from the start.
  wave integer,
  state text NOT NULL CHECK (state IN (
    'queued', 'offered', 'downloading', 'installing', 'updated', 'failed', 'skipped', 'cancelled'
  )),
  reason text,
  -- A device follows one rollout at a time, and only that row hears of it.
  is_followed boolean NOT NULL,
  joined_later boolean NOT NULL DEFAULT false,
  -- An operator resumed the rollout knowing of this failure, so it no longer counts.
  is_excused boolean NOT NULL DEFAULT false,
  attempt integer,
  received_bytes integer NOT NULL DEFAULT 0,
  previous_digest text COLLATE "C",
  previous_version text,
  previous_programs text[] COLLATE "C",
  offered_at timestamptz(3),
  -- Null until it has heard the offer. The timeout runs from here.
  progress_at timestamptz(3),
  not_before timestamptz(3),
  -- Offers in a row that it seemed able to hear, and did not.
  unheard_offers integer NOT NULL DEFAULT 0,
  -- When it first reported the new image, on trial or not. Crashes count from here.
  booted_at timestamptz(3),
  finished_at timestamptz(3),
  PRIMARY KEY (rollout_id, device_id)
) WITH (fillfactor = 80);
CREATE INDEX ON rollout_devices (rollout_id, state, wave, device_id);
CREATE INDEX ON rollout_devices (rollout_id, wave, offered_at NULLS FIRST, device_id)
  WHERE state = 'queued';
CREATE INDEX ON rollout_devices (device_id);
CREATE INDEX ON rollout_devices (rollout_id) WHERE reason = 'crashing';
CREATE UNIQUE INDEX rollout_devices_one_followed ON rollout_devices (device_id) WHERE is_followed;

-- Counts of the rows above, so that no decision and no page has to read them all.
CREATE TABLE rollout_tallies (
  rollout_id uuid NOT NULL,
  -- -1 for those left out.
  wave integer NOT NULL,
  -- A device's state, or `crashing`.
  state text NOT NULL,
  is_excused boolean NOT NULL,
  devices integer NOT NULL,
  PRIMARY KEY (rollout_id, wave, state, is_excused)
) WITH (fillfactor = 30);

-- Its argument is 1 for rows as they now are, and -1 for rows as they were.
CREATE FUNCTION tally_rollout_devices() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO rollout_tallies
  SELECT rollout_id, coalesce(wave, -1),
    CASE WHEN state = 'updated' AND reason = 'crashing' THEN reason ELSE state END,
    is_excused, count(*) * TG_ARGV[0]::integer
  FROM changed GROUP BY 1, 2, 3, 4
  ON CONFLICT (rollout_id, wave, state, is_excused)
    DO UPDATE SET devices = rollout_tallies.devices + excluded.devices;
  RETURN NULL;
END $$;

CREATE TRIGGER tally_added AFTER INSERT ON rollout_devices REFERENCING NEW TABLE AS changed
  EXECUTE FUNCTION tally_rollout_devices(1);
CREATE TRIGGER tally_new AFTER UPDATE ON rollout_devices REFERENCING NEW TABLE AS changed
  EXECUTE FUNCTION tally_rollout_devices(1);
CREATE TRIGGER tally_old AFTER UPDATE ON rollout_devices REFERENCING OLD TABLE AS changed
  EXECUTE FUNCTION tally_rollout_devices('-1');

CREATE TABLE rollout_events (
  id bigint GENERATED ALWAYS AS IDENTITY,
  rollout_id uuid NOT NULL REFERENCES rollouts,
  at timestamptz(3) NOT NULL,
  kind text NOT NULL,
  message text NOT NULL,
  actor text,
  PRIMARY KEY (rollout_id, id)
);

CREATE TABLE fleet_releases (
  fleet_id text COLLATE "C" PRIMARY KEY REFERENCES fleets ON DELETE CASCADE,
  release_id text COLLATE "C" NOT NULL REFERENCES releases,
  -- Devices that join the fleet are added to this one.
  rollout_id uuid NOT NULL REFERENCES rollouts,
  since timestamptz(3) NOT NULL
);

-- A row for each device whose last update failed.
CREATE TABLE update_failures (
  device_id text COLLATE "C" PRIMARY KEY REFERENCES devices,
  in_a_row integer NOT NULL,
  resting_until timestamptz(3)
);

-- When rollouts were last watched with ingest and the broker up. A gap is the server's own absence.
CREATE TABLE rollout_clock (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  watched_at timestamptz(3) NOT NULL
);
INSERT INTO rollout_clock (watched_at) VALUES (now());

-- Two queues of devices to look at. They have no key, so adding to them never waits for a lock.
CREATE TABLE rollout_news (rollout_id uuid NOT NULL, device_id text COLLATE "C" NOT NULL);
CREATE INDEX ON rollout_news (rollout_id);
CREATE TABLE device_moves (device_id text COLLATE "C" NOT NULL);

CREATE FUNCTION tell_rollout_of_report() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO rollout_news SELECT rollout_id, device_id FROM rollout_devices
  WHERE device_id = NEW.device_id AND is_followed AND state NOT IN ('updated', 'skipped');
  IF FOUND THEN PERFORM pg_notify('sublet_live', 'rollouts'); END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER tell_rollout AFTER INSERT OR UPDATE ON device_inventories
  FOR EACH ROW EXECUTE FUNCTION tell_rollout_of_report();

-- A first report begins an epoch, and is news even without an inventory.
CREATE TRIGGER tell_rollout AFTER INSERT ON epochs
  FOR EACH ROW EXECUTE FUNCTION tell_rollout_of_report();

-- Crashes are watched until the rollout completes, and for at least a day after each update.
CREATE FUNCTION tell_rollout_of_crash() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO rollout_news SELECT rollout_id, device_id
  FROM rollout_devices AS part JOIN rollouts ON rollouts.id = rollout_id
  WHERE device_id = NEW.device_id AND is_followed
    AND part.state IN ('offered', 'downloading', 'installing', 'updated') AND reason IS NULL
    AND (coalesce(completed_at, aborted_at) IS NULL
      OR coalesce(finished_at, now()) > now() - interval '1 day');
  IF FOUND THEN PERFORM pg_notify('sublet_live', 'rollouts'); END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER tell_rollout AFTER INSERT ON device_events
  FOR EACH ROW WHEN (NEW.kind = 'crash') EXECUTE FUNCTION tell_rollout_of_crash();

CREATE FUNCTION note_device_move() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO device_moves VALUES (NEW.id);
  IF EXISTS (SELECT FROM rollouts) THEN PERFORM pg_notify('sublet_live', 'rollouts'); END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER note_enrolment AFTER INSERT ON devices
  FOR EACH ROW EXECUTE FUNCTION note_device_move();
CREATE TRIGGER note_move AFTER UPDATE OF fleet_id, archived_at ON devices FOR EACH ROW
  WHEN (OLD.fleet_id <> NEW.fleet_id OR OLD.archived_at IS DISTINCT FROM NEW.archived_at)
  EXECUTE FUNCTION note_device_move();
