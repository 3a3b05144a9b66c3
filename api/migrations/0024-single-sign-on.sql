ALTER TABLE users
  -- Who the user is at the identity provider. An address can change hands; this pair cannot.
  ADD COLUMN oidc_issuer text COLLATE "C",
  ADD COLUMN oidc_subject text COLLATE "C",
  -- Until then the password works even where passwords are turned off. Only the command line sets it.
  ADD COLUMN recovery_until timestamptz(3),
  ADD UNIQUE (oidc_issuer, oidc_subject),
  ADD CHECK ((oidc_issuer IS NULL) = (oidc_subject IS NULL));
