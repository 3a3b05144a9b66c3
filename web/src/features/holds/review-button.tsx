import type { ButtonProps } from '@mantine/core';
import { api, type Body, unwrap } from '../../api/client.ts';
import { formatDuration, plural, type Whole } from '../../lib/format.ts';
import { ConfirmButton } from '../../ui/dialogs.tsx';

type Review = Body<'/holds/review', 'post'>;

const verbs = {
  accept: { label: 'Accept', done: 'Accepted', decision: 'accept' },
  discard: { label: 'Discard', done: 'Discarded', decision: 'discard' },
  dismiss: { label: 'Dismiss', done: 'Dismissed', decision: 'discard' },
} as const;

export interface ReviewTarget {
  /** Which holds, as the API takes them. */
  scope: Omit<Review, 'decision'>;
  /** The same, in words. */
  name: string;
  ticks: Whole;
  /** When the ticks ran, for a single hold. */
  span?: string;
  onReviewed?: () => void;
}

interface ReviewButtonProps extends ReviewTarget {
  verb: keyof typeof verbs;
  suffix?: string;
  size?: ButtonProps['size'];
  disabledBecause?: string | null;
}

function consequenceOf(verb: keyof typeof verbs, ticks: Whole): string {
  const amount = `${formatDuration(ticks)} of CPU (${plural(ticks, 'tick')})`;
  if (verb === 'accept') {
    return `${amount}, and any that devices add before you confirm, will count as usage to be billed.`;
  }
  if (verb === 'discard') {
    return `${amount}, and any that devices add before you confirm, will never be billed.`;
  }
  return 'No usage changes. Counting resumes once the total passes its earlier high.';
}

function ReviewButton({
  verb,
  scope,
  name,
  ticks,
  span,
  onReviewed,
  suffix = '',
  size = 'compact-xs',
  disabledBecause,
}: ReviewButtonProps) {
  const { label, done, decision } = verbs[verb];

  async function review(): Promise<string> {
    const result = await unwrap(api.POST('/holds/review', { body: { ...scope, decision } }));
    const [firstSkipped] = result.skipped;
    if (result.reviewed === 0) {
      throw new Error(
        firstSkipped?.reason ??
          'Nothing is left to review: a later report or another user has settled it.',
      );
    }
    onReviewed?.();
    return [
      `${done} ${plural(result.reviewed, 'held report')}${verb === 'dismiss' ? '' : `, ${plural(result.ticks, 'tick')}`}.`,
      firstSkipped &&
        `Skipped ${plural(result.skipped.length, 'held report')}: ${firstSkipped.reason}`,
      result.more && 'More remain, so review again.',
    ]
      .filter(Boolean)
      .join(' ');
  }

  return (
    <ConfirmButton
      label={label + suffix}
      size={size}
      disabledBecause={disabledBecause}
      title={`${label} ${name}?`}
      confirmLabel={label}
      danger={verb === 'discard'}
      action={review}
    >
      {span && `The report covers ${span}. `}
      {consequenceOf(verb, ticks)} This cannot be undone.
    </ConfirmButton>
  );
}

interface ReviewButtonsProps extends Omit<ReviewButtonProps, 'verb' | 'disabledBecause'> {
  isFall: boolean;
  cannotAccept?: string | null;
}

/** The decisions open to some holds: a fall can only be dismissed. */
export function ReviewButtons({ isFall, cannotAccept, ...target }: ReviewButtonsProps) {
  if (isFall) return <ReviewButton verb="dismiss" {...target} />;
  return (
    <>
      <ReviewButton verb="accept" disabledBecause={cannotAccept} {...target} />
      <ReviewButton verb="discard" {...target} />
    </>
  );
}
