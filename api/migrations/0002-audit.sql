CREATE TABLE audit_log (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  at timestamptz(3) NOT NULL DEFAULT now(),
  -- Text, not a reference: the record outlives the user or token.
  actor text NOT NULL,
  address text,
  action text NOT NULL,
  subject_type text NOT NULL,
  subject_id text COLLATE "C",
  details jsonb NOT NULL
);
CREATE INDEX ON audit_log (subject_type, subject_id, id);
