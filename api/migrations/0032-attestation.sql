-- The files that builds made. Signing for secure boot can give one digest several.
CREATE TABLE image_files (
  digest text COLLATE "C" NOT NULL REFERENCES images,
  sha256 text COLLATE "C" NOT NULL,
  size_bytes integer NOT NULL,
  recorded_at timestamptz(3) NOT NULL,
  PRIMARY KEY (digest, sha256)
);

CREATE VIEW known_images AS
SELECT digest, sha256, size_bytes, true AS is_release, uploaded_at AS known_at FROM releases
UNION ALL
SELECT digest, sha256, size_bytes, false, recorded_at FROM image_files;

-- A row for each device that has been challenged. Change it with the device locked.
CREATE TABLE attestations (
  device_id text COLLATE "C" PRIMARY KEY REFERENCES devices,

  -- The current challenge. Whoever writes it raises the device's desired version.
  nonce text NOT NULL,
  image_bytes integer NOT NULL,
  challenged_digest text COLLATE "C" NOT NULL,
  challenged_in_version integer NOT NULL,
  challenged_at timestamptz(3) NOT NULL,
  -- `void` when the answer was about another image, and so settled nothing.
  stage text NOT NULL CHECK (stage IN ('open', 'answered', 'void')),
  -- Since when challenges have gone without an answer that settled anything.
  awaited_since timestamptz(3),
  -- Answers in a row that disagreed with the device's own inventory.
  contradictions integer NOT NULL DEFAULT 0,
  next_at timestamptz(3) NOT NULL,

  verdict text NOT NULL DEFAULT 'unverified'
    CHECK (verdict IN ('verified', 'mismatched', 'unverified')),
  -- What the verdict rests on: its cause and the hashes.
  finding jsonb,
  -- Copies from the finding, for queries. The programs are an object of hashes by task.
  attested_digest text COLLATE "C",
  attested_programs jsonb,
  -- A copy from the inventory, so that a state needs no join.
  reported_digest text COLLATE "C" NOT NULL,
  is_image_changed boolean GENERATED ALWAYS AS (reported_digest <> attested_digest) STORED,
  answered_at timestamptz(3),
  -- When the challenge was issued that it last passed.
  verified_at timestamptz(3),
  stale_at timestamptz(3),
  waived_at timestamptz(3),
  waived_by text,

  refused_replays integer NOT NULL DEFAULT 0,
  replayed_at timestamptz(3)
) WITH (fillfactor = 70);
CREATE INDEX ON attestations (next_at);
CREATE INDEX attestations_mismatched ON attestations (device_id) WHERE verdict = 'mismatched';
-- Telling verified from stale reads none of the wide rows.
CREATE INDEX attestations_verified ON attestations (device_id)
  INCLUDE (verdict, is_image_changed, awaited_since, stale_at) WHERE verdict = 'verified';

-- A device without a row here is unverified.
CREATE VIEW attestation_states AS
SELECT device_id, verdict, staleness, attested_programs,
  CASE WHEN staleness IS NULL THEN verdict ELSE 'stale' END AS state
FROM attestations
CROSS JOIN LATERAL (
  SELECT CASE
    WHEN verdict <> 'verified' THEN NULL
    WHEN is_image_changed THEN 'image_changed'
    WHEN awaited_since < now() - interval '6 hours' THEN 'unanswered'
    WHEN stale_at < now() THEN 'too_old'
  END AS staleness
) AS judged;

-- A copy of "mismatched and not waived", where ingest reads it under the lock that it takes anyway.
ALTER TABLE device_states ADD is_mismatched boolean NOT NULL DEFAULT false;

-- Devices that may need a challenge now, so that nothing has to search the fleet for them.
-- It is only appended to and has no unique device, so ingest never waits here.
CREATE TABLE attestation_news (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  device_id text COLLATE "C" NOT NULL,
  is_image_newly_known boolean NOT NULL DEFAULT false
);

CREATE FUNCTION can_attest(services jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN coalesce(services -> 'services' ? 'attestation', false);

INSERT INTO attestation_news (device_id)
SELECT device_id FROM device_inventories WHERE can_attest(services);

CREATE FUNCTION note_image_to_attest() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO attestation_news (device_id) VALUES (NEW.device_id);
  RETURN NULL;
END $$;

CREATE TRIGGER attest_first_image AFTER INSERT ON device_inventories
  FOR EACH ROW WHEN (can_attest(NEW.services)) EXECUTE FUNCTION note_image_to_attest();

CREATE TRIGGER attest_changed_image AFTER UPDATE ON device_inventories
  FOR EACH ROW WHEN (
    NEW.image_digest <> OLD.image_digest OR NEW.on_trial <> OLD.on_trial
    OR can_attest(NEW.services) <> can_attest(OLD.services)
  ) EXECUTE FUNCTION note_image_to_attest();

CREATE FUNCTION note_known_image() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO attestation_news (device_id, is_image_newly_known)
  SELECT device_id, true FROM device_inventories
  WHERE image_digest = NEW.digest AND can_attest(services);
  RETURN NULL;
END $$;

CREATE TRIGGER attest_known_image AFTER INSERT ON releases
  FOR EACH ROW EXECUTE FUNCTION note_known_image();
CREATE TRIGGER attest_known_image AFTER INSERT ON image_files
  FOR EACH ROW EXECUTE FUNCTION note_known_image();
