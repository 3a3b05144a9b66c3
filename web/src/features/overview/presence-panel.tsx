import { Group, Progress, Stack } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { formatCount, percentOf } from '../../lib/format.ts';
import { presences } from '../../ui/domain/presence.tsx';
import { Count, Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Dot, Label } from '../../ui/status.tsx';

const order = ['online', 'sleeping', 'offline', 'never'] as const;

export function PresencePanel({ devices }: { devices: Schemas['Overview']['devices'] }) {
  return (
    <Panel
      title="Devices"
      actions={
        <>
          {devices.simulated > 0 && <Label>{formatCount(devices.simulated)} simulated</Label>}
          <Link to="/devices">All {formatCount(devices.total)}</Link>
        </>
      }
    >
      <Stack gap={8}>
        <Progress.Root size={8} mb={4} aria-hidden>
          {order.map((presence) => (
            <Progress.Section
              key={presence}
              data-tone={presences[presence].tone}
              color="var(--tone-fill)"
              value={percentOf(devices[presence], devices.total)}
            />
          ))}
        </Progress.Root>
        {order.map((presence) => (
          <Group key={presence} gap="xs" wrap="nowrap">
            <Dot tone={presences[presence].tone} />
            <Link to="/devices" search={{ presence }} style={{ width: 76 }}>
              {presences[presence].label}
            </Link>
            <Muted>{presences[presence].meaning}</Muted>
            <b style={{ marginLeft: 'auto' }}>
              <Count value={devices[presence]} />
            </b>
          </Group>
        ))}
      </Stack>
    </Panel>
  );
}
