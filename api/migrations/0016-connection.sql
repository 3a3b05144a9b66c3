-- Whether the device's inventory has `connection`, so that it can be sent new settings.
ALTER TABLE device_inventories ADD takes_connection boolean NOT NULL DEFAULT false;

-- The latest restart that was asked of each device.
CREATE TABLE device_restarts (
  device_id text COLLATE "C" PRIMARY KEY REFERENCES devices,
  version integer NOT NULL,
  requested_at timestamptz(3) NOT NULL
);

-- Null unless the certificate renews an earlier one for the same key. A superseded one was revoked
-- only because the device confirmed a later one, so its connection is left alone.
ALTER TABLE device_certificates
  ADD renewal text CHECK (renewal IN ('offered', 'confirmed', 'superseded'));
CREATE INDEX device_certificates_renewals ON device_certificates (device_id)
  WHERE renewal IS NOT NULL AND revoked_at IS NULL;

-- The latest change to each of a device's settings. Writers lock the device's row.
CREATE TABLE connection_changes (
  device_id text COLLATE "C" NOT NULL REFERENCES devices,
  setting text NOT NULL CHECK (setting IN ('wifi', 'broker', 'certificate')),
  -- The network's name, the broker's URL or the certificate's serial.
  value text COLLATE "C" NOT NULL,
  -- Encrypted with secrets.key, and erased once the device has confirmed it.
  sealed_password bytea,
  state text NOT NULL CHECK (state IN ('pending', 'applied', 'failed')),
  -- Every revision from the first to the last carried it. Null while it waits its turn.
  first_revision integer,
  revision integer,
  requested_at timestamptz(3) NOT NULL,
  settled_at timestamptz(3),
  PRIMARY KEY (device_id, setting)
);
CREATE INDEX connection_changes_pending ON connection_changes (device_id) WHERE state = 'pending';
