import type { Request } from 'express';
import { Problem } from '../platform/http/problem.ts';

export type Provenance = 'same-origin' | 'foreign' | 'unstated';

/** Where a browser says that a request comes from. No page can forge either header. */
export function provenanceOf(request: Request, publicUrl: string): Provenance {
  const site = request.get('sec-fetch-site');
  // "same-site" is foreign too: it is what another port or a sibling subdomain sends.
  if (site !== undefined) return site === 'same-origin' ? 'same-origin' : 'foreign';

  const origin = request.get('origin');
  if (origin === undefined) return 'unstated';

  const published = new URL(publicUrl);
  const ownOrigins = [published.origin, `${published.protocol}//${request.get('host') ?? ''}`];
  return ownOrigins.includes(origin) ? 'same-origin' : 'foreign';
}

/** For a change that a cookie authorises, as browsers attach cookies whoever asks. */
export function requireSameOrigin(request: Request, publicUrl: string): void {
  if (provenanceOf(request, publicUrl) === 'same-origin') return;
  throw new Problem(
    403,
    "A session cookie makes changes only from Sublet's own pages. Scripts use an API token.",
  );
}

/** For signing in, which a script may do but another site's page may not. */
export function refuseForeignPage(request: Request, publicUrl: string): void {
  if (provenanceOf(request, publicUrl) !== 'foreign') return;
  throw new Problem(403, "Sign in from Sublet's own page, not from another site's.");
}
