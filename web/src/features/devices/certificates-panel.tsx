import { Group, Text } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Time } from '../../ui/figures.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Status } from '../../ui/status.tsx';
import { RevokeDialog, RotateDialog } from './certificate-dialogs.tsx';
import { archivedReason } from './device-actions.tsx';

const states = {
  valid: <Status tone="good">Valid</Status>,
  expired: <Status tone="neutral">Expired</Status>,
  revoking: <Status tone="warn">Revoking</Status>,
  revoked: <Status tone="neutral">Revoked</Status>,
};

const renewals = { offered: 'renewal not confirmed', confirmed: 'renewal', superseded: 'replaced' };

export function CertificatesPanel({ device }: { device: Schemas['DeviceDetail'] }) {
  const mayChange = useSession().may('fleet.write');
  const valid = device.certificates.filter(({ state }) => state === 'valid');

  return (
    <Panel
      title="Certificates"
      flush
      actions={
        mayChange && (
          <DialogButton
            size="xs"
            disabledBecause={archivedReason(device)}
            dialog={(close) => <RotateDialog device={device.id} onClose={close} />}
          >
            Rotate
          </DialogButton>
        )
      }
    >
      {device.certificates.map(({ serial, keyId, renewal, state, expiresAt, revokedAt }) => (
        <PanelRow key={serial}>
          <Group wrap="nowrap" justify="space-between">
            <div>
              <Group gap="xs">
                <Text size="sm" ff="monospace" title={serial}>
                  {serial.slice(0, 8)}
                </Text>
                {states[state]}
              </Group>
              <Text size="xs" c="dimmed">
                {revokedAt ? 'Since' : 'Until'} <Time at={revokedAt ?? expiresAt} />
                {renewal && `, ${renewals[renewal]}`}
              </Text>
            </div>
            {mayChange && state === 'valid' && (
              <DialogButton
                size="compact-xs"
                flex="none"
                dialog={(close) => (
                  <RevokeDialog
                    device={device.id}
                    serial={serial}
                    isLast={valid.every((other) => other.keyId === keyId)}
                    sharesKey={valid.some(
                      (other) => other.keyId === keyId && other.serial !== serial,
                    )}
                    onClose={close}
                  />
                )}
              >
                Revoke
              </DialogButton>
            )}
          </Group>
        </PanelRow>
      ))}
    </Panel>
  );
}
