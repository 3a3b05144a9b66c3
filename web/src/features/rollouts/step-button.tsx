import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { ConfirmButton } from '../../ui/dialogs.tsx';
import { type Rollout, updatingCount } from '../../ui/domain/rollout/words.ts';
import { describeCounts } from './progress.tsx';
import { nextWaveOf } from './standing.tsx';

type Action = Schemas['RolloutAction'];
type Step = Exclude<Action, 'retry' | 'return'>;

const IN_A_LINE = { size: 'compact-sm', my: -3 };

interface Props {
  rollout: Rollout;
}

export function whyNot({ actions, state, returnOf }: Rollout, action: Action): string | false {
  if (actions.includes(action)) return false;
  if (action === 'return') {
    return returnOf ? 'A return cannot be returned. Roll out instead.' : 'No device has updated.';
  }
  if (state === 'aborted') return 'The rollout was aborted.';
  return action === 'retry' ? 'No device has failed.' : 'It has no device left to update.';
}

function wordsOf(rollout: Rollout, step: Step) {
  const { counts, state, isFleetRelease } = rollout;
  const left = counts.queued + updatingCount(counts);
  const remaining =
    left === 0 && isFleetRelease ? 'devices that join the fleet' : plural(left, 'remaining device');
  const next = nextWaveOf(rollout);
  return {
    pause: {
      label: 'Pause',
      title: `Pause the update of ${remaining}?`,
      effect: 'No further device is offered it until you resume. Downloads that have begun finish.',
      done: 'Paused the rollout.',
    },
    resume: {
      label: 'Resume',
      title: `Resume the update of ${remaining}?`,
      effect:
        state === 'halted'
          ? 'This accepts the failures so far, and offers the same release to more devices. ' +
            'If the release is at fault, abort instead.'
          : 'It goes on where it stopped.',
      done: 'Resumed the rollout.',
    },
    approve: {
      label: `Approve ${next.name}`,
      title: `Update the ${plural(next.deviceCount, 'device')} of ${next.name}?`,
      effect: `So far: ${describeCounts(counts)}.`,
      done: `Approved ${next.name}.`,
    },
    abort: {
      label: 'Abort',
      title: `Abort the update of ${remaining}?`,
      effect:
        'This cannot be undone. Downloads stop, though a device that is installing may finish. ' +
        'Devices that have updated keep the release until you return them.',
      done: 'Aborted the rollout.',
    },
  }[step];
}

export function StepButton({ rollout, step, isMain }: Props & { step: Step; isMain?: boolean }) {
  const { label, title, effect, done } = wordsOf(rollout, step);
  const isRisky = step === 'abort' || (step === 'resume' && rollout.state === 'halted');

  async function act(): Promise<string> {
    await unwrap(api.POST(`/rollouts/{id}/${step}`, { params: { path: { id: rollout.id } } }));
    return done;
  }

  return (
    <ConfirmButton
      label={label}
      {...(step === 'approve' && IN_A_LINE)}
      variant={isMain ? 'filled' : 'default'}
      disabledBecause={whyNot(rollout, step)}
      title={title}
      confirmLabel={label}
      danger={isRisky}
      action={act}
    >
      {effect}
    </ConfirmButton>
  );
}

/** It stands beside the sentence that says what it starts. */
export function ApproveButton({ rollout }: Props) {
  const mayChange = useSession().may('fleet.write');
  if (!mayChange || !rollout.actions.includes('approve')) return null;
  return <StepButton rollout={rollout} step="approve" isMain />;
}
