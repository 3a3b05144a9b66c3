-- A rollup row covers one UTC day. Each amount is 24 running totals: element n is the sum of the
-- day's first n hours. Any run of hours is then one subtraction, and a year is 365 rows, not 8,760.

CREATE FUNCTION running_totals(hour timestamptz, amount bigint) RETURNS bigint[]
LANGUAGE sql STABLE PARALLEL SAFE
RETURN array_fill(0::bigint, ARRAY[date_part('hour', hour AT TIME ZONE 'UTC')::int])
  || array_fill(amount, ARRAY[24 - date_part('hour', hour AT TIME ZONE 'UTC')::int]);

-- Written out, as a loop or unnest here is several times slower.
CREATE FUNCTION add_totals(a bigint[], b bigint[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN ARRAY[
  a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4], a[5] + b[5], a[6] + b[6],
  a[7] + b[7], a[8] + b[8], a[9] + b[9], a[10] + b[10], a[11] + b[11], a[12] + b[12],
  a[13] + b[13], a[14] + b[14], a[15] + b[15], a[16] + b[16], a[17] + b[17], a[18] + b[18],
  a[19] + b[19], a[20] + b[20], a[21] + b[21], a[22] + b[22], a[23] + b[23], a[24] + b[24]
];

-- Strict, so that a group of one row costs no call.
CREATE FUNCTION sum_totals_step(a bigint[], b bigint[]) RETURNS bigint[]
LANGUAGE sql IMMUTABLE STRICT PARALLEL SAFE
RETURN add_totals(a, b);

CREATE AGGREGATE sum_totals(bigint[]) (SFUNC = sum_totals_step, STYPE = bigint[]);

CREATE FUNCTION utc_day(hour timestamptz) RETURNS date
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (hour AT TIME ZONE 'UTC')::date;

-- Usage: ticks by task and tier. Ingest adds to the small table by fleet at once, and appends to
-- the journal, which a job folds into the large table by device. The view is always complete.

CREATE TABLE usage_by_fleet (
  day date NOT NULL,
  fleet_id text COLLATE "C" NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  tier_id text COLLATE "C" NOT NULL,
  ticks bigint[] NOT NULL,
  preempted_ticks bigint[] NOT NULL,
  PRIMARY KEY (day, task_id, tier_id, fleet_id)
) WITH (fillfactor = 70);

CREATE TABLE usage_journal (
  hour timestamptz NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  fleet_id text COLLATE "C" NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  tier_id text COLLATE "C" NOT NULL,
  ticks bigint NOT NULL
);

CREATE TABLE usage_folded (
  day date NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  fleet_id text COLLATE "C" NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  tier_id text COLLATE "C" NOT NULL,
  ticks bigint[] NOT NULL,
  PRIMARY KEY (device_id, day, task_id, tier_id, fleet_id)
) WITH (fillfactor = 70);
CREATE INDEX ON usage_folded (task_id, day);

CREATE VIEW usage_by_device AS
SELECT day, device_id, fleet_id, task_id, tier_id, ticks FROM usage_folded
UNION ALL
SELECT utc_day(hour), device_id, fleet_id, task_id, tier_id, running_totals(hour, ticks)
FROM usage_journal;

-- Activity: how a device's own time passed. Stored the same way.

CREATE TABLE activity_by_fleet (
  day date NOT NULL,
  fleet_id text COLLATE "C" NOT NULL,
  elapsed_ms bigint[] NOT NULL,
  sleep_ms bigint[] NOT NULL,
  wake_cycles bigint[] NOT NULL,
  PRIMARY KEY (day, fleet_id)
) WITH (fillfactor = 70);

CREATE TABLE activity_journal (
  hour timestamptz NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  fleet_id text COLLATE "C" NOT NULL,
  elapsed_ms bigint NOT NULL,
  sleep_ms bigint NOT NULL,
  wake_cycles bigint NOT NULL
);

CREATE TABLE activity_folded (
  day date NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  fleet_id text COLLATE "C" NOT NULL,
  elapsed_ms bigint[] NOT NULL,
  sleep_ms bigint[] NOT NULL,
  wake_cycles bigint[] NOT NULL,
  PRIMARY KEY (device_id, day, fleet_id)
) WITH (fillfactor = 70);

CREATE VIEW activity_by_device AS
SELECT day, device_id, fleet_id, elapsed_ms, sleep_ms, wake_cycles FROM activity_folded
UNION ALL
SELECT
  utc_day(hour), device_id, fleet_id,
  running_totals(hour, elapsed_ms), running_totals(hour, sleep_ms), running_totals(hour, wake_cycles)
FROM activity_journal;
