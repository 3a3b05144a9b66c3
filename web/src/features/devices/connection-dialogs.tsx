import { api, type Schemas, unwrap } from '../../api/client.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { type Closable, Confirm } from '../../ui/dialogs.tsx';

export interface CareTarget {
  devices: Schemas['DeviceSelection'];
  /** An id, or a number of devices. */
  name: string;
  onDone?: () => void;
}

type Props = CareTarget & Closable;

export function describeOutcome(
  done: string,
  { selected, changed }: Schemas['CareResult'],
): string {
  const others = selected > changed ? ` Left out ${formatCount(selected - changed)}.` : '';
  return `${done} ${plural(changed, 'device')}.${others}`;
}

export function RestartDialog({ devices, name, onDone, onClose }: Props) {
  async function restart(): Promise<string> {
    const result = await unwrap(api.POST('/devices/restart', { body: { devices } }));
    onDone?.();
    return describeOutcome('Sent a restart to', result);
  }
  return (
    <Confirm title={`Restart ${name}?`} confirmLabel="Restart" action={restart} onClose={onClose}>
      Tenants&apos; programs stop and start afresh. Usage and bans are kept. A device that is asleep
      or offline restarts when it next connects.
    </Confirm>
  );
}

export function RenewDialog({ devices, name, onDone, onClose }: Props) {
  async function renew(): Promise<string> {
    const result = await unwrap(api.POST('/devices/connection/renew', { body: { devices } }));
    onDone?.();
    return describeOutcome('Sent a new certificate to', result);
  }
  return (
    <Confirm
      title={`Send ${name} a new certificate?`}
      confirmLabel="Renew"
      danger={false}
      action={renew}
      onClose={onClose}
    >
      It is for the key that a device already has, so it is no remedy for a stolen key. A device
      keeps its present certificate if the new one fails. Sublet does this by itself in a
      certificate&apos;s last year.
    </Confirm>
  );
}

interface ChangeDialogProps extends Props {
  setting: Schemas['ConnectionSetting'];
}

const changeNames = { wifi: 'Wi-Fi change', broker: 'broker change', certificate: 'renewal' };

export function RetryDialog({ devices, name, setting, onClose }: ChangeDialogProps) {
  async function retry(): Promise<string> {
    const body = { devices, setting };
    const { changed } = await unwrap(api.POST('/devices/connection/retry', { body }));
    return `Sent it again to ${plural(changed, 'device')}.`;
  }
  return (
    <Confirm
      title={`Try the ${changeNames[setting]} again on ${name}?`}
      confirmLabel="Try again"
      danger={false}
      action={retry}
      onClose={onClose}
    >
      The same setting is sent once more. A device is out of touch while it tries, and falls back
      again if it fails.
    </Confirm>
  );
}

export function WithdrawDialog({ devices, name, setting, onClose }: ChangeDialogProps) {
  async function withdraw(): Promise<string> {
    const body = { devices, setting };
    const { changed } = await unwrap(api.POST('/devices/connection/withdraw', { body }));
    return `Withdrew it from ${plural(changed, 'device')}.`;
  }
  return (
    <Confirm
      title={`Withdraw the ${changeNames[setting]} from ${name}?`}
      confirmLabel="Withdraw"
      action={withdraw}
      onClose={onClose}
    >
      It is no longer sent. A device that has already heard of it may still make the change.
    </Confirm>
  );
}
