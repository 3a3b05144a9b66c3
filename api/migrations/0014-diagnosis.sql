-- What each device last said that it holds and runs.
CREATE TABLE device_inventories (
  device_id text COLLATE "C" PRIMARY KEY REFERENCES devices,
  reported_at timestamptz(3) NOT NULL,
  chip text NOT NULL,
  firmware_version text NOT NULL,
  image_digest text COLLATE "C" NOT NULL,
  connection_revision bigint NOT NULL DEFAULT 0,
  failed_connection_revision bigint
);
CREATE INDEX ON device_inventories (image_digest);

-- The tasks of that inventory. A device may name a task or program that does not exist.
CREATE TABLE reported_programs (
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  task_id text COLLATE "C" NOT NULL,
  program_id text COLLATE "C",
  state text NOT NULL,
  PRIMARY KEY (device_id, task_id)
);
CREATE INDEX ON reported_programs (task_id, program_id);

ALTER TABLE device_events ADD trap text, ADD program_id text COLLATE "C";
