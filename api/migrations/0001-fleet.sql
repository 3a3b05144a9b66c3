CREATE TABLE fleets (
  id text COLLATE "C" PRIMARY KEY,
  name text NOT NULL,
  chip text NOT NULL,
  created_at timestamptz(3) NOT NULL DEFAULT now()
);
INSERT INTO fleets (id, name, chip) VALUES ('default', 'Default fleet', 'esp32s3');

CREATE TABLE tiers (
  id text COLLATE "C" PRIMARY KEY,
  name text NOT NULL,
  position integer GENERATED ALWAYS AS IDENTITY
);
INSERT INTO tiers (id, name)
VALUES ('spot', 'Spot'), ('standard', 'Standard'), ('priority', 'Priority'), ('deadline', 'Deadline');

CREATE TABLE tenants (
  id text COLLATE "C" PRIMARY KEY,
  name text NOT NULL,
  currency text NOT NULL,
  -- Gives a tenant the same colour in every chart.
  colour_index integer GENERATED ALWAYS AS IDENTITY,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  archived_at timestamptz(3)
);

CREATE TABLE tasks (
  id text COLLATE "C" PRIMARY KEY,
  -- Never changes: usage is stored by task, and belongs to this tenant.
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
  tier_id text COLLATE "C" NOT NULL REFERENCES tiers,
  stack_bytes integer NOT NULL DEFAULT 0,
  memory_bytes integer NOT NULL DEFAULT 0,
  code_bytes integer NOT NULL DEFAULT 0,
  created_at timestamptz(3) NOT NULL DEFAULT now(),
  archived_at timestamptz(3)
);
CREATE INDEX ON tasks (tenant_id);

-- Every tier and size a task has had. The first revision also covers backdated placements.
CREATE TABLE task_revisions (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  task_id text COLLATE "C" NOT NULL REFERENCES tasks,
  since timestamptz(3) NOT NULL,
  tier_id text COLLATE "C" NOT NULL REFERENCES tiers,
  stack_bytes integer NOT NULL,
  memory_bytes integer NOT NULL,
  code_bytes integer NOT NULL
);
CREATE INDEX ON task_revisions (task_id, id);

CREATE TABLE devices (
  id text COLLATE "C" PRIMARY KEY,
  fleet_id text COLLATE "C" NOT NULL REFERENCES fleets,
  name text,
  tags text[] NOT NULL DEFAULT '{}',
  simulated boolean NOT NULL DEFAULT false,
  -- Rises in the same transaction as any change to the device's placements.
  desired_version integer NOT NULL DEFAULT 0,
  enrolled_at timestamptz(3) NOT NULL DEFAULT now(),
  archived_at timestamptz(3)
);
CREATE INDEX ON devices (fleet_id);
CREATE INDEX ON devices USING gin (tags);

CREATE TABLE device_certificates (
  serial text COLLATE "C" PRIMARY KEY,
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  certificate_pem text NOT NULL,
  issued_at timestamptz(3) NOT NULL DEFAULT now(),
  expires_at timestamptz(3) NOT NULL,
  revoked_at timestamptz(3),
  -- Set once the broker refuses the certificate and its open connection has been ended.
  enforced_at timestamptz(3),
  -- When to end the connection once more, in case its handshake began before the broker knew.
  recheck_at timestamptz(3)
);
CREATE INDEX ON device_certificates (device_id);
CREATE INDEX device_certificates_unenforced ON device_certificates (revoked_at)
  WHERE revoked_at IS NOT NULL AND enforced_at IS NULL;
CREATE INDEX ON device_certificates (recheck_at) WHERE recheck_at IS NOT NULL;

-- One task's placements on one device never overlap; writers lock the device's row to keep it so.
CREATE TABLE placements (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  task_id text COLLATE "C" NOT NULL REFERENCES tasks,
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  since timestamptz(3) NOT NULL,
  until timestamptz(3) CHECK (until >= since),
  -- The device's desired versions that announce the start and the end.
  added_in_version integer NOT NULL,
  removed_in_version integer,
  CHECK ((until IS NULL) = (removed_in_version IS NULL))
);
CREATE INDEX ON placements (device_id);
CREATE INDEX ON placements (task_id);
CREATE UNIQUE INDEX placements_one_open ON placements (task_id, device_id) WHERE until IS NULL;
