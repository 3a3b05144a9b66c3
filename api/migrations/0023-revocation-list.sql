-- The signed list, for a broker that shares no folder with the API. `version` is random, so that
-- a list from a restored backup cannot be taken for the one that the broker holds.
CREATE TABLE revocation_list (
  is_only_row boolean PRIMARY KEY DEFAULT true CHECK (is_only_row),
  version uuid NOT NULL DEFAULT gen_random_uuid(),
  pem text NOT NULL
);
