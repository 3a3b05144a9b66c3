import { Button, Stack, Text, TextInput } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { type Closable, ConfirmButton, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { RelativeTime, Time } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { SecretDialog } from '../../ui/secret-dialog.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Notice, Status } from '../../ui/status.tsx';
import { toastFailure } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import { usePolling } from './use-polling.ts';

type Webhook = Schemas['MessageWebhook'];

const PATH = '/tasks/{id}/message-webhook';
const POLL_MS = 5000;

const states = {
  working: <Status tone="good">On</Status>,
  retrying: <Status tone="warn">Retrying</Status>,
  stopped: <Status tone="bad">Stopped</Status>,
};

function WebhookDialog({ task, url, onClose }: Closable & { task: string; url: string }) {
  const form = useForm({
    initial: { url },
    submit: (body) => unwrap(api.PUT(PATH, { params: { path: { id: task } }, body })),
  });
  if (form.result) {
    const { secret } = form.result;
    return (
      <SecretDialog title="Signing secret" label="Secret" secret={secret} onClose={onClose}>
        The endpoint verifies each batch with it, using any Standard Webhooks library.
      </SecretDialog>
    );
  }
  return (
    <FormDialog title={`Webhook of ${task}`} submitLabel="Save" form={form} onClose={onClose}>
      <TextInput
        label="URL"
        description="Saving gives a new signing secret, and ends any older one."
        placeholder="https://example.com/messages"
        data-autofocus
        {...form.field('url')}
      />
    </FormDialog>
  );
}

function RemoveButton({ task, webhook }: { task: string; webhook: Webhook }) {
  const { host } = new URL(webhook.url);

  async function remove(): Promise<string> {
    await unwrap(api.DELETE(PATH, { params: { path: { id: task } } }));
    return `Removed the webhook to ${host}.`;
  }

  return (
    <ConfirmButton
      label="Remove webhook"
      size="xs"
      title={`Stop sending the messages of ${task} to ${host}?`}
      confirmLabel="Remove webhook"
      action={remove}
    >
      Any that are waiting will not be sent. They can still be read here.
    </ConfirmButton>
  );
}

function WebhookFacts({ task, webhook }: { task: string; webhook: Webhook }) {
  const retry = useMutation({
    mutationFn: () =>
      unwrap(api.POST('/tasks/{id}/message-webhook/retry', { params: { path: { id: task } } })),
    onError: toastFailure,
  });
  const retryButton = (
    <Button size="xs" loading={retry.isPending} onClick={() => retry.mutate()}>
      Try now
    </Button>
  );
  return (
    <Stack gap="sm">
      {webhook.state !== 'working' && (
        <Notice tone="warn" action={retryButton}>
          {webhook.lastError}
        </Notice>
      )}
      <Facts
        facts={{
          Endpoint: new URL(webhook.url).host,
          State: states[webhook.state],
          Waiting: plural(webhook.waiting, 'message'),
          'Last attempt': <RelativeTime at={webhook.lastAttemptAt} />,
          'Next attempt': webhook.retryAt ? <Time at={webhook.retryAt} /> : undefined,
        }}
      />
    </Stack>
  );
}

export function WebhookPanel({ task }: { task: string }) {
  const source = useApi(PATH, { path: { id: task } });
  const current = source.data?.webhook;
  usePolling(PATH, POLL_MS, Boolean(current));

  return (
    <Panel
      title="Webhook"
      actions={
        source.data && (
          <>
            <DialogButton
              size="xs"
              dialog={(close) => (
                <WebhookDialog task={task} url={current?.url ?? ''} onClose={close} />
              )}
            >
              {current ? 'Edit webhook' : 'Add webhook'}
            </DialogButton>
            {current && <RemoveButton task={task} webhook={current} />}
          </>
        )
      }
    >
      <Loaded source={source} lines={1}>
        {({ webhook }) =>
          webhook ? (
            <WebhookFacts task={task} webhook={webhook} />
          ) : (
            <Text size="sm" c="dimmed">
              None. Add one to get new messages at your own server, in signed batches.
            </Text>
          )
        }
      </Loaded>
    </Panel>
  );
}
