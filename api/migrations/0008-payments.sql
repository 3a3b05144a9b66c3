CREATE TABLE payments (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  invoice_id uuid NOT NULL REFERENCES invoices,
  amount numeric NOT NULL CHECK (amount > 0),
  paid_on date NOT NULL,
  reference text,
  recorded_at timestamptz(3) NOT NULL
);
CREATE INDEX ON payments (invoice_id);

CREATE TABLE disputes (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  invoice_id uuid NOT NULL REFERENCES invoices,
  -- The id of a line in the invoice's document.
  line_id text COLLATE "C" NOT NULL,
  message text NOT NULL,
  opened_at timestamptz(3) NOT NULL,
  reply text,
  answered_at timestamptz(3),
  credit_note_id uuid REFERENCES invoices,
  CHECK ((reply IS NULL) = (answered_at IS NULL)),
  CHECK (credit_note_id IS NULL OR reply IS NOT NULL)
);
CREATE INDEX ON disputes (invoice_id);
CREATE UNIQUE INDEX disputes_one_open ON disputes (invoice_id, line_id) WHERE answered_at IS NULL;
