-- What devices signed, as ingest found it in their reports. Jobs check each row and remove it.
CREATE TABLE signed_inbox (
  id bigint GENERATED ALWAYS AS IDENTITY,
  kind text NOT NULL CHECK (kind IN ('receipts', 'attestation')),
  device_id text COLLATE "C" NOT NULL,
  received_at timestamptz(3) NOT NULL,
  -- Receipts: the report's epoch, seq, time, tasks and receipts.
  -- An attestation: the report's attestation and desiredVersion.
  body json NOT NULL,
  -- Set on a row whose check failed with an error, so that it holds up no other.
  retry_at timestamptz(3),
  PRIMARY KEY (kind, id)
);

-- Only those whose signature was right. They are kept for as long as invoices are.
CREATE TABLE receipts (
  task_id text COLLATE "C" NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  epoch text COLLATE "C" NOT NULL,
  seq bigint NOT NULL,
  -- As signed: 0 from a device that did not know the time.
  time_ms bigint NOT NULL,
  program_sha256 bytea,
  -- As signed: tier, ticks, slices and preemptions of each, in order.
  tiers json NOT NULL,
  signature bytea NOT NULL,
  certificate_serial text COLLATE "C" NOT NULL REFERENCES device_certificates,
  received_at timestamptz(3) NOT NULL,
  PRIMARY KEY (task_id, device_id, epoch, seq)
);

-- Receipts sign an epoch's totals, so usage has to remember the epoch and report that it came in.
ALTER TABLE usage_journal ADD COLUMN epoch text COLLATE "C", ADD COLUMN seq bigint;

CREATE TABLE usage_by_epoch_folded (
  month date NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  tier_id text COLLATE "C" NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  -- Empty for ticks that were counted before this table was there.
  epoch text COLLATE "C" NOT NULL,
  ticks bigint NOT NULL,
  -- Of the last report that added to them.
  seq bigint NOT NULL,
  PRIMARY KEY (month, task_id, tier_id, device_id, epoch)
) WITH (fillfactor = 70);

INSERT INTO usage_by_epoch_folded
SELECT month, task_id, tier_id, device_id, '', sum(ticks), 0
FROM (
  SELECT date_trunc('month', day::timestamp)::date AS month, task_id, tier_id, device_id,
    ticks[24] AS ticks
  FROM usage_by_device
  UNION ALL
  SELECT month, task_id, tier_id, device_id, unnest(ticks) FROM usage_archived
) AS counted
GROUP BY month, task_id, tier_id, device_id;

-- The journal's rows so far are counted above, and keep a null epoch. These defaults are for
-- a process of the version before that was left running.
ALTER TABLE usage_journal ALTER epoch SET DEFAULT '', ALTER seq SET DEFAULT 0;

-- A trigger, so that no tick is missed when such a process folds the journal.
CREATE FUNCTION fold_usage_by_epoch() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO usage_by_epoch_folded AS stored
  SELECT date_trunc('month', hour AT TIME ZONE 'UTC')::date, task_id, tier_id, device_id, epoch,
    sum(ticks), max(seq)
  FROM folded WHERE epoch IS NOT NULL AND ticks > 0
  GROUP BY 1, 2, 3, 4, 5 ORDER BY 1, 2, 3, 4, 5
  ON CONFLICT (month, task_id, tier_id, device_id, epoch) DO UPDATE
  SET ticks = stored.ticks + excluded.ticks, seq = greatest(stored.seq, excluded.seq);
  RETURN NULL;
END $$;

CREATE TRIGGER fold_by_epoch AFTER DELETE ON usage_journal REFERENCING OLD TABLE AS folded
FOR EACH STATEMENT EXECUTE FUNCTION fold_usage_by_epoch();

-- Complete at every moment. A key can have several rows: sum the ticks, and take the highest seq.
CREATE VIEW usage_by_epoch AS
SELECT month, task_id, tier_id, device_id, epoch, ticks, seq FROM usage_by_epoch_folded
UNION ALL
SELECT date_trunc('month', hour AT TIME ZONE 'UTC')::date, task_id, tier_id, device_id, epoch, ticks, seq
FROM usage_journal WHERE epoch IS NOT NULL AND ticks > 0;
