import { Progress } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { formatCount, percentOf } from '../../lib/format.ts';
import { Status } from '../../ui/status.tsx';
import { type Counts, rolloutStates, updatingCount } from '../../ui/domain/rollout/words.ts';

// One failure among thousands must still show.
const LEAST_SECTION_PX = 3;

export function RolloutState({ state }: { state: Schemas['RolloutState'] }) {
  const { label, tone } = rolloutStates[state];
  return <Status tone={tone}>{label}</Status>;
}

/** Hidden from screen readers, so the same figures must stand beside it. */
export function CountsBar({ counts }: { counts: Counts }) {
  const sections = [
    { tone: 'good', count: counts.updated - counts.crashing },
    { tone: 'warn', count: counts.crashing },
    { tone: 'bad', count: counts.failed },
    { tone: 'calm', count: updatingCount(counts) },
  ].filter(({ count }) => count > 0);

  return (
    <Progress.Root size={8} miw={80} bg="var(--line)" aria-hidden>
      {sections.map(({ tone, count }) => (
        <Progress.Section
          key={tone}
          data-tone={tone}
          color="var(--tone-fill)"
          miw={LEAST_SECTION_PX}
          value={percentOf(count, counts.total)}
        />
      ))}
    </Progress.Root>
  );
}

export function describeCounts({ updated, total, failed, crashing }: Counts): string {
  const parts = [`${formatCount(updated)} of ${formatCount(total)} updated`];
  if (failed > 0) parts.push(`${formatCount(failed)} failed`);
  if (crashing > 0) parts.push(`${formatCount(crashing)} crashing`);
  return parts.join(', ');
}
