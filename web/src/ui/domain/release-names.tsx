import { Link } from '@tanstack/react-router';

/** An image's version may be empty. */
export function versionOf({ version }: { version: string }): string {
  return version.trim() || 'No version';
}

export function releaseName(release: { version: string; chip: string }): string {
  return `${versionOf(release)} for ${release.chip}`;
}

export function ReleaseLink({ id, version }: { id: string; version: string }) {
  return (
    <Link to="/releases/$id" params={{ id }}>
      {versionOf({ version })}
    </Link>
  );
}
