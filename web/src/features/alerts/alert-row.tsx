import { Group, Text } from '@mantine/core';
import { Fragment } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { formatCount } from '../../lib/format.ts';
import { parseSearch } from '../../lib/url-state.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { DeviceName } from '../../ui/domain/names.tsx';
import { RelativeTime, Time } from '../../ui/figures.tsx';
import { PanelRow } from '../../ui/panel.tsx';
import { Label, Status } from '../../ui/status.tsx';
import { AlertActions } from './alert-actions.tsx';

interface Props {
  alert: Schemas['Alert'];
}

export function Severity({ alert }: Props) {
  return alert.severity === 'critical' ? (
    <Status tone="bad">Critical</Status>
  ) : (
    <Status tone="warn">Warning</Status>
  );
}

export function FirstDevices({ alert: { devices, count } }: Props) {
  if (devices.length === 0) return null;
  return (
    <Text size="xs" c="dimmed">
      {devices.map((id, index) => (
        <Fragment key={id}>
          {index > 0 && ', '}
          <DeviceName id={id} />
        </Fragment>
      ))}
      {count > devices.length && ` and ${formatCount(count - devices.length)} more`}
    </Text>
  );
}

function LookButton({ alert: { link, kind, title } }: Props) {
  if (link === null) return null;
  // The router cannot type a path from the server. Every page takes the same kind of search.
  const { pathname, search } = new URL(link, location.origin);
  const label = kind === 'held_usage' ? 'Review' : 'Show';
  return (
    <ButtonLink
      size="xs"
      to={pathname as '/'}
      search={parseSearch(search)}
      aria-label={`${label}: ${title}`}
    >
      {label}
    </ButtonLink>
  );
}

/** An open alert, as a line of a flush panel. */
export function AlertRow({ alert }: Props) {
  const mayChange = useSession().may('fleet.write');
  const { title, detail, openedAt, acknowledgedBy, silencedUntil, clearSince } = alert;
  return (
    <PanelRow>
      <Group gap="sm" role="group" aria-label={title}>
        <div style={{ flex: '1 1 260px', minWidth: 0, overflowWrap: 'anywhere' }}>
          <Group gap={6} mb={2}>
            <Text size="sm" fw={500}>
              {title}
            </Text>
            {clearSince ? <Status tone="good">Clearing</Status> : <Severity alert={alert} />}
            {silencedUntil && (
              <Label>
                Silenced until <Time at={silencedUntil} />
              </Label>
            )}
          </Group>
          <Text size="xs" c="dimmed">
            {detail} Opened <RelativeTime at={openedAt} />.
            {acknowledgedBy && ` Acknowledged by ${acknowledgedBy}.`}
          </Text>
          <FirstDevices alert={alert} />
        </div>
        <Group gap="xs">
          {mayChange && <AlertActions alert={alert} />}
          <LookButton alert={alert} />
        </Group>
      </Group>
    </PanelRow>
  );
}
