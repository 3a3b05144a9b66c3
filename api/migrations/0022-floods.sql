-- Each device's latest suspension for flooding the broker. Earlier ones are in its timeline.
CREATE TABLE device_suspensions (
  device_id text COLLATE "C" PRIMARY KEY REFERENCES devices,
  -- The topic on which it passed its allowance.
  channel text NOT NULL,
  -- How many in a row, this one included.
  strikes integer NOT NULL,
  started_at timestamptz(3) NOT NULL,
  ends_at timestamptz(3) NOT NULL,
  -- When the broker was last seen to refuse the device, and its connection was ended.
  enforced_at timestamptz(3),
  -- When the broker was seen to load a list without it again.
  released_at timestamptz(3)
);
CREATE INDEX ON device_suspensions (ends_at) WHERE released_at IS NULL;

-- Whatever waits in the broker was sent after this.
CREATE TABLE ingest_horizon (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  caught_up_at timestamptz(3) NOT NULL
);
INSERT INTO ingest_horizon (caught_up_at)
SELECT coalesce(max(last_seen_at), now()) FROM device_states;
