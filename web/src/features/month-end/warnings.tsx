import { Group, Stack, Text } from '@mantine/core';
import { Link } from '@tanstack/react-router';
import type { Schemas } from '../../api/client.ts';
import { DeviceName } from '../../ui/domain/names.tsx';
import { Dot } from '../../ui/status.tsx';

type Warning = Schemas['DraftWarning'];

const consequences: Record<Warning['stops'], string> = {
  nothing: '',
  automatic: 'Automatic finalisation skips this draft.',
  all: 'This must be fixed before finalising.',
};

function Remedy({ kind, tenant }: { kind: Warning['kind']; tenant: string }) {
  const params = { id: tenant };
  switch (kind) {
    case 'held_usage':
      return <Link to="/holds">Review held reports</Link>;
    case 'silent_devices':
    case 'overfull_hours':
      return (
        <Link to="/devices" search={{ tenant }}>
          Show its devices
        </Link>
      );
    case 'unconfirmed_placements':
      return (
        <Link to="/tenants/$id" params={params}>
          Show its placements
        </Link>
      );
    case 'missing_details':
    case 'unprintable_text':
      return (
        <>
          Edit{' '}
          <Link to="/tenants/$id/billing-details" params={params}>
            its billing details
          </Link>{' '}
          or <Link to="/settings/company">your company&apos;s</Link>
        </>
      );
    case 'unpriced_usage':
      return (
        <Link to="/tenants/$id" params={params}>
          Show its plan
        </Link>
      );
  }
}

/** What is doubtful about a draft, each with the way to where it is put right. */
export function Warnings({ tenant, warnings }: { tenant: string; warnings: Warning[] }) {
  return (
    <Stack gap={6} py={4} miw={260} style={{ whiteSpace: 'normal' }}>
      {warnings.map(({ kind, message, devices, stops }) => (
        <Group key={kind + message} gap="xs" wrap="nowrap" align="baseline">
          <Dot tone={stops === 'all' ? 'bad' : 'warn'} />
          <div>
            <Text size="sm">{message}</Text>
            <Text size="xs" c="dimmed">
              {consequences[stops]} <Remedy kind={kind} tenant={tenant} />
              {devices.map((id) => (
                <span key={id}>
                  {' · '}
                  <DeviceName id={id} />
                </span>
              ))}
            </Text>
          </div>
        </Group>
      ))}
    </Stack>
  );
}
