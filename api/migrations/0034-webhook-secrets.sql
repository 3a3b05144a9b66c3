-- Signing secrets are encrypted with secrets.key. SQL has no access to that key, so the API moves
-- each `secret` into `sealed_secret` when it starts.
ALTER TABLE webhooks
  ALTER secret DROP NOT NULL,
  ADD sealed_secret bytea,
  ADD CHECK (num_nonnulls(secret, sealed_secret) > 0);

ALTER TABLE message_webhooks
  ALTER secret DROP NOT NULL,
  ADD sealed_secret bytea,
  ADD CHECK (num_nonnulls(secret, sealed_secret) > 0);
