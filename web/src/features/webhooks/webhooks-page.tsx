import { Button } from '@mantine/core';
import { IconPlus, IconWebhook } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useWholeList } from '../../api/queries.ts';
import { ActionButton } from '../../ui/buttons.tsx';
import { ConfirmButton, DialogButton } from '../../ui/dialogs.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { toastFailure } from '../../ui/toast.ts';
import { Deliveries, whyNotSent } from './deliveries.tsx';
import { ReplaceSecretDialog, WebhookDialog } from './webhook-dialogs.tsx';

type Webhook = Schemas['Webhook'];

function WebhookActions({ webhook }: { webhook: Webhook }) {
  const params = { path: { id: webhook.id } };
  const { host } = new URL(webhook.url);
  const test = useMutation({
    mutationFn: () => unwrap(api.POST('/webhooks/{id}/test', { params })),
    onError: toastFailure,
  });
  const toggle = useMutation({
    mutationFn: () =>
      unwrap(api.PATCH('/webhooks/{id}', { params, body: { enabled: !webhook.enabled } })),
    onError: toastFailure,
  });

  async function remove(): Promise<string> {
    await unwrap(api.DELETE('/webhooks/{id}', { params }));
    return `Deleted the webhook to ${host}.`;
  }

  return (
    <>
      {!webhook.enabled && <Status tone="warn">Paused</Status>}
      <ActionButton
        size="xs"
        loading={test.isPending}
        disabledBecause={whyNotSent(webhook)}
        onClick={() => test.mutate()}
      >
        Send test
      </ActionButton>
      <DialogButton
        size="xs"
        dialog={(close) => <WebhookDialog webhook={webhook} onClose={close} />}
      >
        Edit
      </DialogButton>
      <Button size="xs" loading={toggle.isPending} onClick={() => toggle.mutate()}>
        {webhook.enabled ? 'Pause' : 'Resume'}
      </Button>
      <DialogButton
        size="xs"
        dialog={(close) => <ReplaceSecretDialog webhook={webhook} onClose={close} />}
      >
        Replace secret
      </DialogButton>
      <ConfirmButton
        label="Delete"
        size="xs"
        title={`Delete the webhook to ${host}?`}
        confirmLabel="Delete webhook"
        action={remove}
      >
        Its log goes too, with any events still waiting. This cannot be undone.
      </ConfirmButton>
    </>
  );
}

function Endpoints({ webhooks }: { webhooks: Webhook[] }) {
  if (webhooks.length === 0) {
    return (
      <Panel>
        <Empty icon={IconWebhook} title="No webhooks">
          Add one to tell a pager of alerts, or your books of invoices.
        </Empty>
      </Panel>
    );
  }
  return webhooks.map((webhook) => (
    <Panel
      key={webhook.id}
      title={webhook.url}
      description={webhook.events.join(', ')}
      actions={<WebhookActions webhook={webhook} />}
      flush
    >
      <Deliveries webhook={webhook} />
    </Panel>
  ));
}

export default function WebhooksPage() {
  const source = useWholeList('/webhooks', {});
  return (
    <Page
      title="Webhooks"
      description="Signed events about alerts, invoices, bans and rollouts, retried for nearly two days."
      actions={
        <DialogButton
          variant="filled"
          leftSection={<IconPlus size={16} />}
          dialog={(close) => <WebhookDialog onClose={close} />}
        >
          New webhook
        </DialogButton>
      }
    >
      <Loaded source={source}>{(webhooks) => <Endpoints webhooks={webhooks} />}</Loaded>
    </Page>
  );
}
