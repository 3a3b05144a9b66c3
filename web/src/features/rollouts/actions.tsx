import { Text } from '@mantine/core';
import { api, unwrap } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { type Closable, ConfirmButton, DialogButton } from '../../ui/dialogs.tsx';
import { StartDialog } from '../../ui/domain/rollout/start-dialog.tsx';
import type { Rollout } from '../../ui/domain/rollout/words.ts';
import { StepButton, whyNot } from './step-button.tsx';

interface Props {
  rollout: Rollout;
}

/** For one device, or for all that failed. */
export function RetryButton({ rollout, device }: Props & { device?: string }) {
  const subject = device ?? plural(rollout.counts.failed, 'failed device');

  async function retry(): Promise<string> {
    const { retried, resting } = await unwrap(
      api.POST('/rollouts/{id}/retry', {
        params: { path: { id: rollout.id } },
        body: { devices: device ? [device] : undefined },
      }),
    );
    const left = resting > 0 ? ` Left out ${plural(resting, 'resting device')}.` : '';
    return `Queued ${plural(retried, 'device')} again.${left}`;
  }

  return (
    <ConfirmButton
      label={device ? 'Retry' : 'Retry failed'}
      size={device ? 'compact-xs' : undefined}
      aria-label={device && `Retry ${device}`}
      disabledBecause={whyNot(rollout, 'retry')}
      title={`Try again on ${subject}?`}
      confirmLabel="Retry"
      danger={false}
      action={retry}
    >
      The same release is offered again
      {rollout.actions.includes('resume') && ', once the rollout is resumed'}. A device that rests
      after repeated failures is left out.
    </ConfirmButton>
  );
}

function ReturnDialog({ rollout: { id }, onClose }: Props & Closable) {
  const params = { path: { id } };
  return (
    <StartDialog
      subject={`return-${id}`}
      title={(devices) => `Return ${devices} to the previous release?`}
      submitLabel="Start return"
      request={{}}
      preview={(body) => unwrap(api.POST('/rollouts/{id}/return/preview', { params, body }))}
      start={(body) => unwrap(api.POST('/rollouts/{id}/return', { params, body }))}
      onClose={onClose}
    >
      <Text size="sm">
        This ends the rollout, and starts one that gives each device the release it ran before.
      </Text>
    </StartDialog>
  );
}

export function RolloutActions({ rollout }: Props) {
  const { state, actions } = rollout;
  const toggle = actions.includes('resume') ? 'resume' : 'pause';
  return (
    <>
      <StepButton key={toggle} rollout={rollout} step={toggle} isMain={state === 'paused'} />
      <RetryButton rollout={rollout} />
      <StepButton rollout={rollout} step="abort" />
      <DialogButton
        disabledBecause={whyNot(rollout, 'return')}
        dialog={(close) => <ReturnDialog rollout={rollout} onClose={close} />}
      >
        Return to previous release
      </DialogButton>
    </>
  );
}
