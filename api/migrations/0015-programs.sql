CREATE TABLE programs (
  id text COLLATE "C" PRIMARY KEY,
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  task_id text COLLATE "C" NOT NULL REFERENCES tasks,
  label text,
  status text NOT NULL DEFAULT 'uploaded'
    CHECK (status IN ('uploaded', 'approved', 'rejected', 'withdrawn', 'revoked')),
  -- Deleted when it can no longer run, which frees its tenant's quota.
  module bytea CHECK ((module IS NOT NULL) = (status IN ('uploaded', 'approved'))),
  sha256 text NOT NULL,
  file_bytes integer NOT NULL,
  code_bytes integer NOT NULL,
  min_memory_bytes integer NOT NULL,
  imports text[] NOT NULL,
  -- What it asks its task to reserve.
  stack_bytes integer NOT NULL,
  memory_bytes integer NOT NULL CHECK (memory_bytes >= min_memory_bytes),
  uploaded_at timestamptz(3) NOT NULL,
  uploaded_by text NOT NULL,
  -- Highest for the one of its task that was last approved or restored.
  precedence integer,
  decided_at timestamptz(3),
  decided_by text,
  reason text
);
CREATE INDEX ON programs (task_id, position);

-- A row for each task that has ever had a program approved. Change it with the task locked.
CREATE TABLE task_programs (
  task_id text COLLATE "C" PRIMARY KEY REFERENCES tasks,
  -- As desired state lists them. Stored, since one version must always have the same content.
  program_ids text[] COLLATE "C" NOT NULL,
  -- The task's revision that reserves extra for an older program, while that is so.
  oversized_revision_id bigint REFERENCES task_revisions
);

CREATE TABLE images (
  digest text COLLATE "C" PRIMARY KEY,
  target text NOT NULL,
  version text NOT NULL,
  recorded_at timestamptz(3) NOT NULL,
  recorded_by text NOT NULL
);

CREATE TABLE image_programs (
  image_digest text COLLATE "C" NOT NULL REFERENCES images,
  program_id text COLLATE "C" NOT NULL REFERENCES programs,
  flash_bytes integer NOT NULL,
  PRIMARY KEY (image_digest, program_id)
);
CREATE INDEX ON image_programs (program_id);

-- Two fleets with the same programs can share an image.
CREATE TABLE fleet_images (
  fleet_id text COLLATE "C" NOT NULL REFERENCES fleets ON DELETE CASCADE,
  image_digest text COLLATE "C" NOT NULL REFERENCES images,
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  PRIMARY KEY (fleet_id, image_digest)
);

-- Times in which a device lacked the program of a task placed on it, and byte meters stood still.
-- One placement's waits never overlap, and count only within the placement.
CREATE TABLE program_waits (
  placement_id bigint NOT NULL REFERENCES placements ON DELETE CASCADE,
  since timestamptz(3) NOT NULL,
  until timestamptz(3) CHECK (until >= since)
);
CREATE INDEX ON program_waits (placement_id);
CREATE UNIQUE INDEX program_waits_one_open ON program_waits (placement_id) WHERE until IS NULL;

-- Open placements of tasks with programs, and whether the device has one of them set up.
CREATE VIEW program_placements AS
SELECT placements.id, task_id, device_id, since,
  coalesce(program_id = ANY (program_ids) AND state NOT IN ('no_program', 'no_memory'), false) AS is_held
FROM placements
JOIN task_programs USING (task_id)
LEFT JOIN reported_programs USING (device_id, task_id)
WHERE until IS NULL;

-- Starts and ends the waits of these placements, to agree with what is now known.
CREATE FUNCTION update_program_waits(placement_ids bigint[], at timestamptz) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE program_waits AS wait SET until = greatest(wait.since, at)
  FROM program_placements AS placed
  WHERE placed.id = ANY (placement_ids) AND is_held AND placement_id = placed.id AND until IS NULL;

  INSERT INTO program_waits (placement_id, since)
  SELECT id, greatest(at, (SELECT max(until) FROM program_waits WHERE placement_id = placed.id))
  FROM program_placements AS placed WHERE id = ANY (placement_ids) AND NOT is_held
  ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION start_waits_of_placements() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO program_waits (placement_id, since)
  SELECT id, since FROM program_placements
  WHERE id IN (SELECT id FROM added JOIN task_programs USING (task_id)) AND NOT is_held;
  RETURN NULL;
END $$;

CREATE TRIGGER wait_for_program AFTER INSERT ON placements REFERENCING NEW TABLE AS added
  EXECUTE FUNCTION start_waits_of_placements();

-- The time is the commit's and not the report's, so a late report cannot reach an invoiced month.
CREATE FUNCTION follow_inventory() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  placement_ids bigint[] := ARRAY(SELECT id FROM program_placements WHERE device_id = NEW.device_id);
BEGIN
  IF cardinality(placement_ids) > 0 THEN
    PERFORM update_program_waits(placement_ids, clock_timestamp());
    PERFORM pg_notify('sublet_live', 'programs');
  END IF;
  RETURN NULL;
END $$;

-- Deferred, so that it sees the inventory's rows in reported_programs.
CREATE CONSTRAINT TRIGGER follow_inventory AFTER INSERT OR UPDATE ON device_inventories
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION follow_inventory();
