CREATE TABLE task_secrets (
  -- A new one for each value, so that it tells which value a device was sent.
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  task_id text COLLATE "C" NOT NULL REFERENCES tasks,
  name text COLLATE "C" NOT NULL,
  use text NOT NULL CHECK (use IN ('read', 'mac', 'sign')),
  -- Encrypted with secrets.key, and bound to the three columns above.
  encrypted bytea NOT NULL,
  -- Of the name and the value.
  size_bytes integer NOT NULL,
  public_key_pem text CHECK ((use = 'sign') = (public_key_pem IS NOT NULL)),
  changed_at timestamptz(3) NOT NULL,
  by_tenant boolean NOT NULL,
  -- Some device went without it, because secrets.key did not open it.
  held_back boolean NOT NULL DEFAULT false,
  UNIQUE (task_id, name)
);

ALTER TABLE tasks ADD secret_bytes integer NOT NULL DEFAULT 0;
ALTER TABLE task_revisions ADD secret_bytes integer NOT NULL DEFAULT 0;

-- What each device was last sent. It is sent again unchanged, so that neither side repeats the key
-- agreement for every desired version. Only the publisher of desired state writes here.
CREATE TABLE sealed_secrets (
  device_id text COLLATE "C" NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  -- The certificate whose key opens it, and that key.
  serial text COLLATE "C" NOT NULL,
  point bytea NOT NULL,
  -- Null if all of them had to be held back.
  sealed bytea,
  -- The secrets in it, and for each the desired version that first carried it to this key.
  secret_ids bigint[] NOT NULL,
  versions integer[] NOT NULL,
  -- The device's refusals up to this event were of something else. Its clock could not tell.
  after_event_id bigint NOT NULL,
  PRIMARY KEY (device_id, task_id)
);
CREATE INDEX ON sealed_secrets (task_id);

-- When the device last said that it could not open what was sealed to this certificate's key.
ALTER TABLE device_certificates ADD secrets_refused_at timestamptz(3);

CREATE INDEX device_events_secrets_refused ON device_events (device_id, task_id, id)
  WHERE kind = 'secrets_refused';
