-- Every mail, written in the transaction that causes it and delivered by a job.
CREATE TABLE mail_outbox (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY,
  -- Names the occasion, so that queueing it twice makes one message.
  key text COLLATE "C" NOT NULL UNIQUE,
  kind text NOT NULL,
  -- The id of what the message is about.
  about text COLLATE "C" NOT NULL,
  recipients text[] NOT NULL,
  reply_to text,
  subject text NOT NULL,
  body text NOT NULL,
  state text NOT NULL CHECK (state IN ('queued', 'sent', 'failed', 'skipped')),
  attempts integer NOT NULL DEFAULT 0,
  last_error text,
  queued_at timestamptz(3) NOT NULL DEFAULT now(),
  sent_at timestamptz(3)
);
CREATE INDEX ON mail_outbox (about, position);
