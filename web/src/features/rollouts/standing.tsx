import type { ReactNode } from 'react';
import { formatDuration, plural } from '../../lib/format.ts';
import { type Rollout, theWave, updatingCount } from '../../ui/domain/rollout/words.ts';
import { Time } from '../../ui/figures.tsx';
import { asSentence } from '../../ui/use-form.ts';

/** Devices that the next approval lets go. */
export function nextWaveOf({ waves, wave }: Rollout) {
  const next = waves.find((one) => one.wave > wave && one.counts.queued > 0);
  return { name: theWave(next?.wave ?? wave + 1), deviceCount: next?.counts.queued ?? 0 };
}

function running({ waves, wave, soakUntil, settings }: Rollout): ReactNode {
  if (soakUntil) {
    return (
      <>
        Watching {theWave(wave)} for crashes until <Time at={soakUntil} />.
      </>
    );
  }
  const counts = waves.find((one) => one.wave === wave)?.counts;
  const name = asSentence(theWave(wave));
  if (counts && updatingCount(counts) > 0) {
    return `${name} is under way, with ${plural(updatingCount(counts), 'device')} updating.`;
  }
  if (!counts?.queued) return `${name} is done.`;

  const wait = formatDuration(settings.waitSeconds * 1000);
  const after = wave === 0 ? 'another device stands in' : 'the rollout goes on meanwhile';
  return (
    `${name} waits for ${plural(counts.queued, 'device')} to wake or connect. ` +
    `After ${wait}, ${after}.`
  );
}

function completed({ counts, isFleetRelease }: Rollout): string {
  const late = counts.queued + updatingCount(counts);
  const sentences = ['Every wave is done.'];
  if (late > 0) sentences.push(`It still serves ${plural(late, 'late device')}.`);
  if (counts.failed > 0) sentences.push(`It failed on ${plural(counts.failed, 'device')}.`);
  if (isFleetRelease) sentences.push('Devices that join the fleet get this release.');
  return sentences.join(' ');
}

/** Where a rollout stands and what it waits for, in a sentence or two. */
export function Standing({ rollout }: { rollout: Rollout }): ReactNode {
  switch (rollout.state) {
    case 'running':
      return running(rollout);
    case 'awaiting_approval': {
      const { name, deviceCount } = nextWaveOf(rollout);
      return `${asSentence(name)}, of ${plural(deviceCount, 'device')}, starts once it is approved.`;
    }
    case 'paused':
      return 'No further device is offered the update until it is resumed.';
    case 'halted':
      return rollout.haltReason;
    case 'completed':
      return completed(rollout);
    case 'aborted':
      return 'It was ended early, and offers the update to no further device.';
  }
}
