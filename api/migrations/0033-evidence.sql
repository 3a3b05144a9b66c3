-- Which invoices stood when this one was issued, and all that its corrections were priced from.
-- Null on a credit note for a line, and on an invoice from before this column.
ALTER TABLE invoices ADD COLUMN basis jsonb;

-- The same ticks as in invoice_ticks, by the epoch whose receipts can prove them. There is no
-- foreign key: invoices are never removed, and checking one for each row would slow month end.
CREATE TABLE invoice_epochs (
  invoice_id uuid NOT NULL,
  device_id text COLLATE "C" NOT NULL,
  -- Empty for ticks that were counted before epochs were recorded.
  epoch text COLLATE "C" NOT NULL,
  task_id text COLLATE "C" NOT NULL,
  tier_id text COLLATE "C" NOT NULL,
  line_id text COLLATE "C" NOT NULL,
  ticks bigint NOT NULL,
  -- Of the last report that added to them.
  seq bigint NOT NULL,
  PRIMARY KEY (invoice_id, device_id, epoch, task_id, tier_id, line_id)
);

-- A tick line's id ends with its tier.
INSERT INTO invoice_epochs
SELECT invoice_id, device_id, '', task_id, substring(line_id FROM '[^:]+$'), line_id, total, 0
FROM invoice_ticks, LATERAL (SELECT sum(daily) AS total FROM unnest(ticks) AS daily) AS summed
WHERE total <> 0;

CREATE TRIGGER no_change BEFORE UPDATE OR DELETE OR TRUNCATE ON invoice_epochs
EXECUTE FUNCTION refuse_change();

CREATE TRIGGER no_late_addition AFTER INSERT ON invoice_epochs REFERENCING NEW TABLE AS added
EXECUTE FUNCTION refuse_late_addition();
