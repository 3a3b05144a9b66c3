-- On each device. Null leaves the default, which the firmware knows too.
ALTER TABLE tasks ADD message_bytes_per_hour integer CHECK (message_bytes_per_hour >= 0);

ALTER TABLE retention
  ADD message_days integer NOT NULL DEFAULT 30,
  ADD messages_per_task integer NOT NULL DEFAULT 500000;

-- What ingest writes here has no foreign key, so that it locks no row that reports need.

-- Each task numbers its own messages: gaps in a shared sequence would tell of other tenants' traffic.
-- The row's lock also makes a task's messages commit in the order of their numbers.
CREATE TABLE message_counters (
  task_id text COLLATE "C" PRIMARY KEY,
  last_number bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 50);

CREATE TABLE messages (
  task_id text COLLATE "C" NOT NULL,
  number bigint NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  kind text NOT NULL CHECK (kind IN ('message', 'log')),
  topic text COLLATE "C",
  at timestamptz(3) NOT NULL,
  payload bytea NOT NULL,
  -- The payload's numbers by field, if it has any.
  fields jsonb,
  PRIMARY KEY (task_id, number)
);
CREATE INDEX ON messages (task_id, at);

-- The batches that have been taken, so that one which comes again is not.
CREATE TABLE message_batches (
  device_id text COLLATE "C" NOT NULL,
  id text COLLATE "C" NOT NULL,
  received_at timestamptz(3) NOT NULL DEFAULT now(),
  PRIMARY KEY (device_id, id)
);
CREATE INDEX ON message_batches (received_at);

CREATE TABLE message_allowances (
  task_id text COLLATE "C" NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  -- The quota that it was spent under. Under another, the row does not count.
  bytes_per_hour integer NOT NULL,
  -- The Unix milliseconds up to which the allowance is spent.
  spent_until_ms double precision NOT NULL,
  PRIMARY KEY (task_id, device_id)
) WITH (fillfactor = 70);

CREATE TABLE message_counts (
  task_id text COLLATE "C" NOT NULL,
  hour timestamptz NOT NULL,
  stored bigint NOT NULL,
  stored_bytes bigint NOT NULL,
  dropped_on_devices bigint NOT NULL,
  dropped_by_server bigint NOT NULL,
  PRIMARY KEY (task_id, hour)
) WITH (fillfactor = 70);

-- Apart from `webhooks`, which the manufacturer reads. It holds a place in the task's messages, and
-- no copy of them, so an endpoint that is down costs no room.
CREATE TABLE message_webhooks (
  task_id text COLLATE "C" PRIMARY KEY REFERENCES tasks,
  id uuid NOT NULL DEFAULT gen_random_uuid(),
  url text NOT NULL,
  secret text NOT NULL,
  sent_through bigint NOT NULL,
  -- The last number of the batch being tried, so that each attempt sends the same one.
  trying_through bigint,
  failed_attempts integer NOT NULL DEFAULT 0,
  -- Null once the retries have run out.
  next_attempt_at timestamptz(3),
  last_attempt_at timestamptz(3),
  last_error text
);
