import { Group, Stack, Text } from '@mantine/core';
import { IconKey } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { thisMonth } from '../../lib/months.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Bytes, RelativeTime } from '../../ui/figures.tsx';
import { Money } from '../../ui/money.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Label, Notice, Status } from '../../ui/status.tsx';
import { DeleteSecretDialog, PublicKeyDialog, SetSecretDialog } from './secret-dialogs.tsx';
import { type Secret, USES } from './words.ts';

type Task = Schemas['Task'];
type Delivery = Schemas['SecretDelivery'];

const OBSTACLES = [
  ['withoutService', 'Their firmware lacks the secrets service.'],
  ['withoutKey', 'They have no valid certificate to seal secrets to.'],
  ['refused', 'They reported that they could not open them.'],
  ['heldBack', 'The server had to hold them back.'],
] as const;

function Reach({ secret, placed }: { secret: Secret; placed: number }) {
  if (!secret.readable) return <Status tone="bad">Lost by the server: replace it</Status>;
  if (placed === 0) return <Status tone="neutral">On no device</Status>;
  return (
    <Status tone={secret.confirmedCount === placed ? 'good' : 'calm'}>
      On {formatCount(secret.confirmedCount)} of {plural(placed, 'device')}
    </Status>
  );
}

function SecretActions({ task, secret }: { task: Task; secret: Secret }) {
  const mayChange = useSession().may('secrets.write');
  const { name, publicKey } = secret;
  return (
    <Group gap={6}>
      {publicKey && (
        <DialogButton
          size="xs"
          aria-label={`Public key of ${name}`}
          dialog={(close) => <PublicKeyDialog name={name} pem={publicKey} onClose={close} />}
        >
          Public key
        </DialogButton>
      )}
      {mayChange && (
        <>
          <DialogButton
            size="xs"
            aria-label={`Replace ${name}`}
            dialog={(close) => <SetSecretDialog task={task} replaces={secret} onClose={close} />}
          >
            Replace
          </DialogButton>
          <DialogButton
            size="xs"
            aria-label={`Delete ${name}`}
            dialog={(close) => <DeleteSecretDialog task={task} name={name} onClose={close} />}
          >
            Delete
          </DialogButton>
        </>
      )}
    </Group>
  );
}

function SecretRow({ task, secret, placed }: { task: Task; secret: Secret; placed: number }) {
  return (
    <PanelRow>
      <Group justify="space-between" gap="xs" w="100%" role="group" aria-label={secret.name}>
        <Stack gap={2}>
          <Group gap="xs">
            <Text size="sm" fw={600}>
              {secret.name}
            </Text>
            <Label>{USES[secret.use].label}</Label>
            <Reach secret={secret} placed={placed} />
          </Group>
          <Text size="xs" c="dimmed">
            <Bytes value={secret.sizeBytes} />, set <RelativeTime at={secret.changedAt} /> by the{' '}
            {secret.changedBy}
          </Text>
        </Stack>
        <SecretActions task={task} secret={secret} />
      </Group>
    </PanelRow>
  );
}

function DeliveryNotices({ devices }: { devices: Delivery }) {
  const obstacles = OBSTACLES.filter(([obstacle]) => devices[obstacle] > 0);
  if (obstacles.length === 0 && devices.pending === 0) return null;
  return (
    <PanelRow>
      <Stack gap="xs" w="100%">
        {obstacles.map(([obstacle, why]) => (
          <Notice
            key={obstacle}
            tone="warn"
            title={`Not on ${plural(devices[obstacle], 'device')}.`}
          >
            {why}
          </Notice>
        ))}
        {devices.pending > 0 && (
          <Notice tone="calm">
            The task's last change is pending on {plural(devices.pending, 'device')}.
          </Notice>
        )}
      </Stack>
    </PanelRow>
  );
}

function Cost({ task, totalBytes }: { task: Task; totalBytes: number }) {
  const params = { path: { id: task.tenant }, query: { month: thisMonth() } };
  const { data } = useApi('/tenants/{id}/costs', params);
  const amount = data?.tasks.find((each) => each.task === task.id)?.secrets;
  return (
    <>
      Billed for <Bytes value={totalBytes} /> on each device
      {data && amount !== undefined && (
        <>
          : <Money amount={amount} currency={data.currency} /> so far this month
        </>
      )}
      .
    </>
  );
}

export function TaskSecretsPanel({ task }: { task: Task }) {
  const mayChange = useSession().may('secrets.write');
  const source = useApi('/tasks/{id}/secrets', { path: { id: task.id } });
  const names = source.data?.items.map(({ name }) => name);
  const totalBytes = source.data?.totalBytes ?? 0;

  const add = (
    <DialogButton
      size="xs"
      disabledBecause={task.archivedAt && 'This task is archived.'}
      dialog={(close) => <SetSecretDialog task={task} takenNames={names ?? []} onClose={close} />}
    >
      Add a secret
    </DialogButton>
  );

  return (
    <Panel
      title="Secrets"
      description={totalBytes > 0 && <Cost task={task} totalBytes={totalBytes} />}
      flush
      actions={mayChange && add}
    >
      <Loaded source={source}>
        {({ items, devices }) =>
          items.length === 0 ? (
            <Empty icon={IconKey} title="No secrets">
              Tokens and keys for the task's program. They are sealed to each of its devices, and
              never shown again.
            </Empty>
          ) : (
            <>
              {items.map((secret) => (
                <SecretRow key={secret.name} task={task} secret={secret} placed={devices.placed} />
              ))}
              <DeliveryNotices devices={devices} />
            </>
          )
        }
      </Loaded>
    </Panel>
  );
}
