-- Public keys only. A key's id is the first 8 bytes of its point's SHA-256.
CREATE TABLE release_keys (
  id text COLLATE "C" PRIMARY KEY,
  name text NOT NULL,
  point bytea NOT NULL CHECK (length(point) = 65),
  added_at timestamptz(3) NOT NULL,
  added_by text NOT NULL,
  retired_at timestamptz(3)
);

CREATE TABLE releases (
  id text COLLATE "C" PRIMARY KEY,
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  digest text COLLATE "C" NOT NULL UNIQUE REFERENCES images,
  chip text NOT NULL,
  project text NOT NULL,
  version text NOT NULL,
  -- Unsigned and of 32 bits in the image, so it does not fit an integer.
  security_version bigint NOT NULL,
  size_bytes integer NOT NULL,
  sha256 text COLLATE "C" NOT NULL UNIQUE,
  signature text NOT NULL,
  key_id text COLLATE "C" NOT NULL REFERENCES release_keys,
  -- The keys that were registered at the upload, and whose points the image holds.
  trusted_key_ids text[] COLLATE "C" NOT NULL DEFAULT '{}',
  notes text,
  uploaded_at timestamptz(3) NOT NULL,
  uploaded_by text NOT NULL,
  withdrawn_at timestamptz(3)
);

-- The image without its signature, in parts of 256 KiB. Written with the release, and never changed.
CREATE TABLE release_parts (
  release_id text COLLATE "C" NOT NULL REFERENCES releases ON DELETE CASCADE,
  position integer NOT NULL,
  bytes bytea NOT NULL,
  PRIMARY KEY (release_id, position)
);

-- The one image that each device may fetch. Whoever writes it raises the device's desired version.
CREATE TABLE update_offers (
  device_id text COLLATE "C" PRIMARY KEY REFERENCES devices,
  release_id text COLLATE "C" NOT NULL REFERENCES releases,
  attempt integer NOT NULL
);
CREATE INDEX ON update_offers (release_id);
