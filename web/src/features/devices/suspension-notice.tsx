import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { ConfirmButton } from '../../ui/dialogs.tsx';
import { Time } from '../../ui/figures.tsx';
import { Notice } from '../../ui/status.tsx';

interface Props {
  device: string;
  suspension: Schemas['Suspension'];
}

export function SuspensionNotice({ device, suspension }: Props) {
  const mayLift = useSession().may('fleet.write');
  const { state, channel, strikes, endsAt } = suspension;
  if (state === 'ending') {
    return (
      <Notice tone="warn" title="Its suspension is ending.">
        It can connect as soon as the broker has been told.
      </Notice>
    );
  }

  async function lift(): Promise<string> {
    await unwrap(api.POST('/devices/{id}/suspension/lift', { params: { path: { id: device } } }));
    return `Lifted the suspension of ${device}.`;
  }

  const liftButton = (
    <ConfirmButton
      label="Lift"
      title={`Let ${device} connect again?`}
      confirmLabel="Lift suspension"
      danger={false}
      action={lift}
    >
      If it floods again it is suspended again, for twice as long, up to an hour.
    </ConfirmButton>
  );
  return (
    <Notice
      tone="bad"
      title={`Suspended for flooding${strikes > 1 ? `, ${strikes} times in a row` : ''}.`}
      action={mayLift && liftButton}
    >
      It sent far too much on its {channel} topic, and{' '}
      {state === 'suspended' ? 'is refused' : 'is about to be refused'} until <Time at={endsAt} />.
      No usage is lost: its next report covers the gap.
    </Notice>
  );
}
