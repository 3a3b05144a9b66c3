import { Stack, Text } from '@mantine/core';
import { IconSend } from '@tabler/icons-react';
import { useMutation } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { ActionButton } from '../../ui/buttons.tsx';
import { CodeBlock } from '../../ui/code-block.tsx';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { type Closable, Dialog, DialogButton } from '../../ui/dialogs.tsx';
import { Count, Muted, Time } from '../../ui/figures.tsx';
import { Facts } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { Status } from '../../ui/status.tsx';
import { toastFailure } from '../../ui/toast.ts';

type Webhook = Schemas['Webhook'];
type Delivery = Schemas['WebhookDelivery'];

const DELIVERIES_PER_PAGE = 10;

export function whyNotSent({ enabled }: Webhook): string | false {
  return !enabled && 'Resume the webhook first.';
}

function DeliveryState({ delivery: { state, lastError } }: { delivery: Delivery }) {
  if (state === 'delivered') return <Status tone="good">Delivered</Status>;
  if (state === 'failed') return <Status tone="bad">Failed</Status>;
  return lastError ? <Status tone="warn">Retrying</Status> : <Status tone="calm">Queued</Status>;
}

function DeliveryDialog({ delivery, onClose }: Closable & { delivery: Delivery }) {
  const { id, type, body, lastAttemptAt, nextAttemptAt, lastStatus, lastAnswer } = delivery;
  const facts = {
    Id: id,
    'Last attempt': lastAttemptAt ? <Time at={lastAttemptAt} /> : undefined,
    'Next attempt': nextAttemptAt ? <Time at={nextAttemptAt} /> : undefined,
    Answer: lastStatus === null ? undefined : `${lastStatus} ${lastAnswer ?? ''}`,
  };
  return (
    <Dialog title={type} wide onClose={onClose}>
      <Stack gap="sm">
        <Facts facts={facts} />
        <CodeBlock label="Body">{JSON.stringify(JSON.parse(body), null, 2)}</CodeBlock>
      </Stack>
    </Dialog>
  );
}

function DeliveryActions({ webhook, delivery }: { webhook: Webhook; delivery: Delivery }) {
  const params = { path: { id: webhook.id, delivery: delivery.id } };
  const resend = useMutation({
    mutationFn: () => unwrap(api.POST('/webhooks/{id}/deliveries/{delivery}/resend', { params })),
    onError: toastFailure,
  });
  return (
    <>
      <DialogButton
        size="compact-xs"
        dialog={(close) => <DeliveryDialog delivery={delivery} onClose={close} />}
      >
        Details
      </DialogButton>
      <ActionButton
        size="compact-xs"
        loading={resend.isPending}
        disabledBecause={whyNotSent(webhook)}
        onClick={() => resend.mutate()}
      >
        Send again
      </ActionButton>
    </>
  );
}

export function Deliveries({ webhook }: { webhook: Webhook }) {
  const deliveries = usePagedList('/webhooks/{id}/deliveries', {
    path: { id: webhook.id },
    query: { limit: DELIVERIES_PER_PAGE },
  });

  const columns: Column<Delivery>[] = [
    { header: 'Event', cell: ({ type }) => type },
    { header: 'Time', secondary: true, cell: ({ createdAt }) => <Time at={createdAt} /> },
    { header: 'State', cell: (delivery) => <DeliveryState delivery={delivery} /> },
    {
      header: 'Last fault',
      secondary: true,
      cell: ({ lastError }) =>
        lastError ? (
          <Text inherit maw={380} style={{ whiteSpace: 'normal' }}>
            {lastError}
          </Text>
        ) : (
          <Muted />
        ),
    },
    { header: 'Attempts', kind: 'figure', cell: ({ attempts }) => <Count value={attempts} /> },
    {
      header: 'Actions',
      kind: 'actions',
      cell: (delivery) => <DeliveryActions webhook={webhook} delivery={delivery} />,
    },
  ];
  return (
    <DataTable
      label={`Deliveries to ${webhook.url}`}
      source={deliveries}
      columns={columns}
      rowKey={({ id }) => id}
      empty={<Empty icon={IconSend} title="Nothing sent lately" />}
    />
  );
}
