-- The sizes of the challenged digest at which the device has failed, since an answer last settled
-- anything. Signing for secure boot can give one digest files of several sizes.
ALTER TABLE attestations ADD failed_sizes integer[] NOT NULL DEFAULT '{}';
