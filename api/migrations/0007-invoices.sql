-- The seller. There is exactly one row.
CREATE TABLE company (
  only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
  name text,
  address text,
  country text,
  vat_id text,
  email text,
  payment_terms_days integer NOT NULL DEFAULT 30,
  payment_instructions text,
  -- Days after a month's end; null leaves finalising to people.
  auto_finalise_after_days integer
);
INSERT INTO company DEFAULT VALUES;

-- A tenant without a row has no details, no tax and no budget.
CREATE TABLE billing_profiles (
  tenant_id text COLLATE "C" PRIMARY KEY REFERENCES tenants,
  legal_name text,
  address text,
  country text,
  vat_id text,
  email text,
  tax_percent numeric NOT NULL DEFAULT 0,
  tax_note text,
  -- Null takes the company's.
  payment_terms_days integer,
  monthly_budget numeric
);

-- A row, not a sequence: a rolled-back transaction must give its number back.
-- Locking this table is also how changes to the books keep out of each other's way.
CREATE TABLE document_numbers (
  kind text PRIMARY KEY,
  prefix text NOT NULL,
  last_number integer NOT NULL DEFAULT 0
);
INSERT INTO document_numbers (kind, prefix) VALUES ('invoice', 'INV'), ('credit_note', 'CN');

-- Invoices and credit notes. A month's own document has no credits_id, and is a credit note when
-- its total is negative. A credit note for a line has the credits_id and month of that line's invoice.
CREATE TABLE invoices (
  id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
  position bigint GENERATED ALWAYS AS IDENTITY UNIQUE,
  kind text NOT NULL REFERENCES document_numbers,
  number text COLLATE "C" NOT NULL UNIQUE,
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
  month month NOT NULL,
  credits_id uuid REFERENCES invoices,
  plan_id text COLLATE "C" REFERENCES plans,
  currency text NOT NULL,
  subtotal numeric NOT NULL,
  total numeric NOT NULL,
  issued_at timestamptz(3) NOT NULL,
  -- The start of the last UTC day on which payment is on time.
  due_at timestamptz(3),
  document jsonb NOT NULL,
  -- What is needed to rate the month again.
  rating jsonb,
  issued_in xid8 NOT NULL DEFAULT pg_current_xact_id(),
  voided_at timestamptz(3),
  void_reason text,
  CHECK ((credits_id IS NULL) = (rating IS NOT NULL)),
  CHECK ((voided_at IS NULL) = (void_reason IS NULL))
);
CREATE UNIQUE INDEX invoices_one_per_month ON invoices (tenant_id, month)
  WHERE credits_id IS NULL AND voided_at IS NULL;
CREATE INDEX ON invoices (tenant_id, position);
CREATE INDEX ON invoices (credits_id);

-- The ticks behind each line as they stood when it was issued, so that late usage cannot move its
-- breakdown. A correction holds the difference that it billed.
CREATE TABLE invoice_ticks (
  invoice_id uuid NOT NULL REFERENCES invoices,
  line_id text COLLATE "C" NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  -- Days of the line's month, from 1, and the ticks of each.
  days smallint[] NOT NULL,
  ticks bigint[] NOT NULL,
  PRIMARY KEY (invoice_id, line_id, task_id, device_id)
);

CREATE FUNCTION refuse_change() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE integrity_constraint_violation
    USING MESSAGE = 'A final invoice cannot be changed. Void it, or issue a credit note.';
END $$;

CREATE TRIGGER only_voiding BEFORE UPDATE ON invoices FOR EACH ROW
WHEN (
  OLD.voided_at IS NOT NULL
  OR (to_jsonb(NEW) - '{voided_at,void_reason}'::text[])::text
    <> (to_jsonb(OLD) - '{voided_at,void_reason}'::text[])::text
)
EXECUTE FUNCTION refuse_change();

CREATE TRIGGER no_removal BEFORE DELETE OR TRUNCATE ON invoices EXECUTE FUNCTION refuse_change();

CREATE TRIGGER no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON invoice_ticks
EXECUTE FUNCTION refuse_change();

CREATE FUNCTION refuse_late_addition() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (
    SELECT FROM invoices
    WHERE id IN (SELECT invoice_id FROM added) AND issued_in <> pg_current_xact_id()
  ) THEN
    RAISE integrity_constraint_violation USING MESSAGE = 'A final invoice cannot be changed.';
  END IF;
  RETURN NULL;
END $$;

CREATE TRIGGER no_late_addition AFTER INSERT ON invoice_ticks REFERENCING NEW TABLE AS added
EXECUTE FUNCTION refuse_late_addition();

-- Hours in which a device's counted ticks exceed the hour, found as usage is folded.
CREATE TABLE overfull_hours (
  hour timestamptz NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  PRIMARY KEY (hour, device_id)
);
