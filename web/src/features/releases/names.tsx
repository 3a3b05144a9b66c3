import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';

export type Release = Schemas['Release'];

/** An image's version may be empty. */
export function versionOf({ version }: { version: string }): string {
  return version.trim() || 'No version';
}

export function nameOf(release: Release): string {
  return `${versionOf(release)} for ${release.chip}`;
}

export function ReleaseLink({ id, version }: { id: string; version: string }) {
  return (
    <Link to="/releases/$id" params={{ id }}>
      {versionOf({ version })}
    </Link>
  );
}

/** Whether a device that takes it can be sent another release. */
export function trustsKeyInUse({ trustedKeys }: Release): boolean {
  return trustedKeys.some(({ isRetired }) => !isRetired);
}
