-- A calendar month in UTC. Months sort as text.
CREATE DOMAIN month AS text COLLATE "C" CHECK (VALUE ~ '^\d{4}-(0[1-9]|1[0-2])$');

CREATE TABLE plans (
  id text COLLATE "C" PRIMARY KEY,
  name text NOT NULL,
  -- Never changes.
  currency text NOT NULL,
  -- The plan on which new tenants in its currency begin.
  is_default boolean NOT NULL DEFAULT false,
  -- Whether tenants that are not on it may see it.
  offered boolean NOT NULL DEFAULT false,
  created_at timestamptz(3) NOT NULL DEFAULT now()
);
CREATE UNIQUE INDEX plans_one_default ON plans (currency) WHERE is_default;

-- A version lasts until the next begins. Every plan has one from 2000-01.
CREATE TABLE plan_versions (
  plan_id text COLLATE "C" NOT NULL REFERENCES plans ON DELETE CASCADE,
  from_month month NOT NULL,
  terms jsonb NOT NULL,
  PRIMARY KEY (plan_id, from_month)
);

-- Likewise: every tenant has a row from 2000-01.
CREATE TABLE tenant_plans (
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
  from_month month NOT NULL,
  plan_id text COLLATE "C" NOT NULL REFERENCES plans,
  PRIMARY KEY (tenant_id, from_month)
);
CREATE INDEX ON tenant_plans (plan_id);

-- Times for which a tenant was archived before it was restored. No fee or minimum is due for them.
CREATE TABLE tenant_absences (
  tenant_id text COLLATE "C" NOT NULL REFERENCES tenants,
  since timestamptz(3) NOT NULL,
  until timestamptz(3) NOT NULL
);
CREATE INDEX ON tenant_absences (tenant_id);

INSERT INTO plans (id, name, currency, is_default, offered)
VALUES ('default', 'Default plan', 'EUR', true, true);

INSERT INTO plans (id, name, currency, is_default, offered)
SELECT DISTINCT 'default-' || lower(currency), 'Default plan (' || currency || ')', currency, true, true
FROM tenants WHERE currency <> 'EUR';

INSERT INTO plan_versions (plan_id, from_month, terms)
SELECT id, '2000-01', '{
  "ticks": {
    "spot": { "model": "unit", "unitPrice": "0.001", "per": "1000000" },
    "standard": { "model": "unit", "unitPrice": "0.004", "per": "1000000" },
    "priority": { "model": "unit", "unitPrice": "0.010", "per": "1000000" },
    "deadline": { "model": "unit", "unitPrice": "0.025", "per": "1000000" }
  },
  "stack": { "model": "unit", "unitPrice": "0.01" },
  "memory": { "model": "unit", "unitPrice": "0.01" },
  "code": { "model": "unit", "unitPrice": "0.002" },
  "secrets": { "model": "unit", "unitPrice": "0.02" },
  "placement": { "model": "unit", "unitPrice": "0" }
}' FROM plans;

INSERT INTO tenant_plans (tenant_id, from_month, plan_id)
SELECT tenants.id, '2000-01', plans.id FROM tenants JOIN plans USING (currency);
