const explanations = {
  attempt_expired: 'That sign-in took too long, or began in another browser or tab. Try again.',
  provider_unavailable: 'Sublet cannot reach the identity provider. Try again shortly.',
  provider_error:
    "The identity provider's answer could not be used. Try again. The cause is in the server's log.",
  denied: 'The sign-in was cancelled, or the identity provider refused it.',
  email_unverified: 'The identity provider has no verified email address for you. Verify it there.',
  unknown_user: 'No user of Sublet has your email address. Ask for an invitation.',
  invitation_expired: 'Your invitation has expired or was withdrawn. Ask for a new one.',
  other_identity:
    'Your email address is linked to another account at the identity provider. Use that account, or ask a manufacturer to unlink it.',
  no_group: 'You are in no group that may use Sublet. Ask whoever runs your identity provider.',
  last_manufacturer:
    'Your groups would leave Sublet without a manufacturer. Ask whoever runs your identity provider.',
};

export type SignOnFailure = keyof typeof explanations;

/** The sign-in page's address holds only the reason, so that a link cannot put its own words there. */
export function explainFailure(reason: string | undefined): string | null {
  return Object.entries(explanations).find(([known]) => known === reason)?.[1] ?? null;
}

/** Ends a single sign-on. Its cause is for the log. */
export class SignOnRefusal extends Error {
  readonly reason: SignOnFailure;

  constructor(reason: SignOnFailure, cause?: unknown) {
    super(reason, { cause });
    this.reason = reason;
  }
}
