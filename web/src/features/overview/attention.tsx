import { Group, Text } from '@mantine/core';
import { IconCircleCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { ButtonLink } from '../../ui/buttons.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Dot } from '../../ui/status.tsx';
import { useBillingConcerns } from './billing-concerns.ts';
import type { Concern } from './concern.ts';

function concernsOf({ attention, devices }: Schemas['Overview']): Concern[] {
  const onDevices = (count: number, state: string, search: Record<string, string>) => ({
    count,
    title: `${plural(count, 'device')} ${state}`,
    action: { label: 'Show', to: '/devices', search } as const,
  });

  return [
    {
      count: attention.messagesDroppedByBroker,
      title: `${plural(attention.messagesDroppedByBroker, 'message')} dropped`,
      why: "The broker's queue overflowed. Later reports make up the ticks; check that ingest keeps up.",
      tone: 'bad',
    },
    {
      count: attention.holds,
      title: plural(attention.holds, 'held report'),
      why: 'Unbilled until reviewed.',
      tone: 'warn',
      action: { label: 'Review', to: '/holds' },
    },
    {
      ...onDevices(devices.offline, 'offline', { presence: 'offline' }),
      why: 'Disconnected, or overdue.',
      tone: 'bad',
    },
    {
      ...onDevices(attention.devicesWithBans, 'with a banned task', { flag: 'banned' }),
      why: 'The task is kept from running.',
      tone: 'bad',
    },
    {
      ...onDevices(attention.devicesRefused, 'with refused messages', { flag: 'refused' }),
      why: 'In the last 24 hours.',
      tone: 'warn',
    },
    {
      ...onDevices(attention.clockFlaggedDevices, 'with a wrong clock', { flag: 'clockFlagged' }),
      why: 'Usage is dated on arrival.',
      tone: 'warn',
    },
  ];
}

function useWaitingPrograms(): Concern {
  const count = useApi('/programs', { query: { status: 'waiting', limit: 1 } }).data?.total ?? 0;
  return {
    count,
    title: `${plural(count, 'program')} waiting`,
    why: 'None runs before it is approved.',
    tone: 'warn',
    action: { label: 'Review', to: '/programs' },
  };
}

function useWaitingGrants(): Concern {
  const count = useApi('/grants', { query: { state: 'requested', limit: 1 } }).data?.total ?? 0;
  return {
    count,
    title: `${plural(count, 'grant')} waiting`,
    why: 'Calls that need one are denied until it is approved.',
    tone: 'warn',
    action: { label: 'Review', to: '/grants' },
  };
}

export function Attention({
  overview,
  alerts,
}: {
  overview: Schemas['Overview'];
  alerts: ReactNode;
}) {
  const all = [
    ...useBillingConcerns(),
    useWaitingPrograms(),
    useWaitingGrants(),
    ...concernsOf(overview),
  ];
  const concerns = all.filter(({ count }) => count > 0);
  return (
    <Panel title="Needs attention" flush>
      {alerts}
      {!alerts && concerns.length === 0 && (
        <Empty icon={IconCircleCheck} title="Nothing needs you now">
          Held reports, bans and silent devices show up here.
        </Empty>
      )}
      {concerns.map(({ title, why, tone, action }) => (
        <PanelRow key={why}>
          <Group wrap="nowrap" gap="sm">
            <Dot tone={tone} />
            <div style={{ flex: 1 }}>
              <Text size="sm" fw={500}>
                {title}
              </Text>
              <Text size="xs" c="dimmed">
                {why}
              </Text>
            </div>
            {action && (
              <ButtonLink
                size="xs"
                to={action.to}
                search={action.search}
                aria-label={`${action.label} ${title}`}
              >
                {action.label}
              </ButtonLink>
            )}
          </Group>
        </PanelRow>
      ))}
    </Panel>
  );
}
