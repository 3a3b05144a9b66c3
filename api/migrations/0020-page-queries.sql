-- Each placement is a step up when it starts, and a step down when it ends. A row sums some steps of
-- one task, in the present fleet of their devices, so that a bill need not read every placement.
-- Writers only append, and so never wait for each other. A job merges the rows of each month.
CREATE TABLE placement_steps (
  task_id text COLLATE "C" NOT NULL,
  fleet_id text COLLATE "C" NOT NULL,
  -- Both in one UTC month.
  first_at timestamptz(3) NOT NULL,
  last_at timestamptz(3) NOT NULL,
  -- Starts less ends, and the same of their Unix times.
  placements bigint NOT NULL,
  unix_ms numeric NOT NULL
);
CREATE INDEX ON placement_steps (task_id);

CREATE FUNCTION unix_ms(instant timestamptz) RETURNS bigint
LANGUAGE sql STABLE PARALLEL SAFE
RETURN round(date_part('epoch', instant) * 1000)::bigint;

-- A placement that counts from now on (1), or no longer does (-1).
CREATE TYPE counted_placement AS (
  task_id text, fleet_id text, since timestamptz, until timestamptz, sign integer
);

CREATE FUNCTION add_placement_steps(counted counted_placement[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO placement_steps
  SELECT task_id, fleet_id, min(at), max(at), sum(height), sum(height::numeric * unix_ms(at))
  FROM (
    SELECT task_id, fleet_id, at, sum(sign * direction) AS height
    FROM unnest(counted), LATERAL (VALUES (since, 1), (until, -1)) AS step (at, direction)
    WHERE at IS NOT NULL GROUP BY 1, 2, 3
  ) AS steps
  WHERE height <> 0 GROUP BY task_id, fleet_id, date_trunc('month', at, 'UTC');
END $$;

-- Whoever changes a placement's times has locked its device, so the device's fleet holds still.
CREATE FUNCTION step_with_placements() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF TG_OP = 'UPDATE' THEN
    PERFORM add_placement_steps(ARRAY(
      SELECT (
        task_id, (SELECT fleet_id FROM devices WHERE id = device_id), since, until, sum(sign)
      )::counted_placement
      FROM (SELECT *, 1 AS sign FROM changed UNION ALL SELECT *, -1 FROM replaced) AS versions
      GROUP BY task_id, device_id, since, until HAVING sum(sign) <> 0
    ));
  ELSE
    PERFORM add_placement_steps(ARRAY(
      SELECT (
        task_id, (SELECT fleet_id FROM devices WHERE id = device_id), since, until,
        CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END
      )::counted_placement
      FROM changed
    ));
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER step_added AFTER INSERT ON placements REFERENCING NEW TABLE AS changed
  EXECUTE FUNCTION step_with_placements();
CREATE TRIGGER step_changed AFTER UPDATE ON placements
  REFERENCING NEW TABLE AS changed OLD TABLE AS replaced EXECUTE FUNCTION step_with_placements();
CREATE TRIGGER step_removed AFTER DELETE ON placements REFERENCING OLD TABLE AS changed
  EXECUTE FUNCTION step_with_placements();

CREATE FUNCTION step_with_device() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  PERFORM add_placement_steps(ARRAY(
    SELECT (task_id, fleet_id, since, until, sign)::counted_placement
    FROM placements, (VALUES (OLD.fleet_id, -1), (NEW.fleet_id, 1)) AS side (fleet_id, sign)
    WHERE device_id = NEW.id
  ));
  RETURN NULL;
END $$;

CREATE TRIGGER step_moved AFTER UPDATE OF fleet_id ON devices FOR EACH ROW
  WHEN (OLD.fleet_id <> NEW.fleet_id) EXECUTE FUNCTION step_with_device();

SELECT add_placement_steps(array_agg((task_id, fleet_id, since, until, 1)::counted_placement))
FROM placements JOIN devices ON devices.id = device_id GROUP BY task_id;

CREATE INDEX placements_earliest ON placements (task_id, since);

-- What a search looks in, in lower case: folding each device's text anew was most of a search.
CREATE FUNCTION device_search_text(id text, name text, tags text[]) RETURNS text
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN lower(concat_ws(E'\n', id, name, array_to_string(tags, ' ')) COLLATE "default");

ALTER TABLE devices
  ADD search_text text NOT NULL GENERATED ALWAYS AS (device_search_text(id, name, tags)) STORED;
CREATE INDEX devices_by_name ON devices (lower(coalesce(name, id) COLLATE "default"), id);
CREATE INDEX devices_by_enrolment ON devices (enrolled_at, id);

-- `device_presence` with the device's own columns. Joining that view to `devices` reads them twice.
CREATE VIEW devices_with_presence AS
SELECT
  id, fleet_id, name, tags, simulated, desired_version, enrolled_at, archived_at, search_text,
  CASE WHEN overdue_at < now() THEN 'offline' ELSE coalesce(presence, 'never') END AS presence,
  last_seen_at,
  coalesce(clock_flagged, false) AS clock_flagged,
  coalesce(reported_version, 0) AS confirmed_version
FROM devices LEFT JOIN device_states ON device_states.device_id = devices.id;

-- A report leaves `banned` as it was, and so still updates its row in place.
CREATE INDEX device_states_banning ON device_states (device_id) WHERE banned IS NOT NULL;

-- A task's open placements lie all over the table. With their versions here, counting reads none.
DROP INDEX placements_one_open;
CREATE UNIQUE INDEX placements_one_open ON placements (task_id, device_id)
  INCLUDE (added_in_version, changed_in_version, removed_in_version) WHERE until IS NULL;

CREATE INDEX activity_folded_by_fleet ON activity_folded (fleet_id, day);
CREATE INDEX ON audit_log (subject_id, id);
