-- A fleet's power profile. Devices are never told it. It starts as a development board on mains.
ALTER TABLE fleets
  ADD awake_ma float8 NOT NULL DEFAULT 48,
  ADD radio_ma float8 NOT NULL DEFAULT 52,
  ADD asleep_ma float8 NOT NULL DEFAULT 6,
  ADD radio_ms_per_report integer NOT NULL DEFAULT 3000,
  -- Null is mains.
  ADD battery_mah integer,
  ADD volts float8 NOT NULL DEFAULT 3.3;

-- What a tenant was told about a change that raises its bill. That month's bill repeats it.
CREATE TABLE bill_notices (
  id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
  month month NOT NULL,
  note text NOT NULL,
  created_at timestamptz(3) NOT NULL,
  created_by text NOT NULL
);
CREATE INDEX ON bill_notices (month, tenant_id);
