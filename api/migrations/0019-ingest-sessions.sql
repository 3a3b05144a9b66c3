-- The sessions that the broker may be keeping messages for. Session 0 is never removed.
CREATE TABLE ingest_sessions (number integer PRIMARY KEY);
INSERT INTO ingest_sessions VALUES (0);

-- The name under which several sessions share reports. It is secret, because Mosquitto lets a
-- device join any group that it can name, and then drops that device's share.
CREATE TABLE ingest_group (name text NOT NULL);
INSERT INTO ingest_group VALUES (replace(gen_random_uuid()::text, '-', ''));

-- Ingest now does this once for all of a transaction's inventories.
DROP FUNCTION follow_inventory CASCADE;
