import { Checkbox, SimpleGrid, Text, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { SecretDialog } from '../../ui/secret-dialog.tsx';
import { useForm } from '../../ui/use-form.ts';

type Webhook = Schemas['Webhook'];
type EventType = Schemas['EventType'];

const eventLabels: Record<EventType, string> = {
  'alert.opened': 'Alert opened',
  'alert.worsened': 'Alert worsened',
  'alert.resolved': 'Alert resolved',
  'invoice.issued': 'Invoice issued',
  'invoice.paid': 'Invoice paid',
  'invoice.overdue': 'Invoice overdue',
  'invoice.voided': 'Invoice voided',
  'ban.created': 'Ban created',
  'ban.lifted': 'Ban lifted',
  'rollout.started': 'Rollout started',
  'rollout.awaiting_approval': 'Rollout awaiting approval',
  'rollout.halted': 'Rollout halted',
  'rollout.completed': 'Rollout completed',
  'rollout.aborted': 'Rollout aborted',
};

function NewSecret({ secret, onClose }: Closable & { secret: string }) {
  return (
    <SecretDialog title="Signing secret" label="Secret" secret={secret} onClose={onClose}>
      The endpoint verifies each event with it, using any Standard Webhooks library.
    </SecretDialog>
  );
}

export function WebhookDialog({ webhook, onClose }: Closable & { webhook?: Webhook }) {
  const form = useForm({
    initial: { url: webhook?.url ?? '', events: webhook?.events ?? [] },
    async submit(body) {
      if (!webhook) {
        return (await unwrap(api.POST('/webhooks', { body: { ...body, enabled: true } }))).secret;
      }
      await unwrap(api.PATCH('/webhooks/{id}', { params: { path: { id: webhook.id } }, body }));
      onClose();
      return null;
    },
  });
  if (form.result) return <NewSecret secret={form.result} onClose={onClose} />;

  const { value, error } = form.field('events');
  return (
    <FormDialog
      title={webhook ? 'Edit webhook' : 'New webhook'}
      submitLabel={webhook ? 'Save' : 'Add webhook'}
      form={form}
      onClose={onClose}
    >
      <TextInput
        label="URL"
        placeholder="https://example.com/hooks"
        data-autofocus
        {...form.field('url')}
      />
      <Checkbox.Group
        label="Events"
        value={value}
        error={error}
        onChange={(events) => form.set({ events })}
      >
        <SimpleGrid cols={2} spacing="xs" my="xs">
          {Object.entries(eventLabels).map(([type, label]) => (
            <Checkbox key={type} value={type} label={label} />
          ))}
        </SimpleGrid>
      </Checkbox.Group>
    </FormDialog>
  );
}

export function ReplaceSecretDialog({
  webhook: { id, url },
  onClose,
}: Closable & { webhook: Webhook }) {
  const form = useForm({
    initial: {},
    submit: () => unwrap(api.POST('/webhooks/{id}/secret', { params: { path: { id } } })),
  });
  if (form.result) return <NewSecret secret={form.result.secret} onClose={onClose} />;
  return (
    <FormDialog
      title={`Replace the secret of ${new URL(url).host}?`}
      submitLabel="Replace secret"
      danger
      form={form}
      onClose={onClose}
    >
      <Text size="sm">
        The old one stops at once. Events that the endpoint refuses meanwhile are retried.
      </Text>
    </FormDialog>
  );
}
