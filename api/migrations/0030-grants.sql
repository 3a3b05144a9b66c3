ALTER TABLE programs ADD needs text[] NOT NULL DEFAULT '{}';

-- A row for each need that a task's programs have ever declared. None is deleted, so that
-- uploading again neither repeats a request nor undoes its answer.
CREATE TABLE grants (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY,
  task_id text COLLATE "C" NOT NULL REFERENCES tasks,
  need text COLLATE "C" NOT NULL,
  -- The task that a `peer:` need names, as it was when the grant was decided.
  peer_id text COLLATE "C" REFERENCES tasks,
  status text NOT NULL DEFAULT 'requested' CHECK (status IN (
    'requested', 'awaiting_peer', 'declined', 'approved', 'refused', 'revoked', 'withdrawn'
  )),
  -- What its own tenant sees. It stands still while the peer's tenant has not agreed.
  shown_status text NOT NULL DEFAULT 'requested',
  -- Whether a current program of the task declares it.
  is_current boolean NOT NULL DEFAULT false,
  reason text,
  requested_at timestamptz NOT NULL,
  decided_at timestamptz,
  decided_by text,
  UNIQUE (task_id, need)
);

CREATE INDEX ON grants (peer_id);
