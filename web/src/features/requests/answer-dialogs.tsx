import { Text, TextInput } from '@mantine/core';
import { api, type Body, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { AmountInput } from '../../ui/amount-input.tsx';
import { type Closable, Confirm, FormDialog } from '../../ui/dialogs.tsx';
import { PreviewedDialog, useChangePreview } from '../../ui/domain/previewed-dialog.tsx';
import { ReasonDialog } from '../../ui/domain/reason-dialog.tsx';
import { Notice } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { numberOrNull, type Typed } from '../../ui/typed-values.ts';
import { asSentence, type Field, useForm } from '../../ui/use-form.ts';
import { type TenantRequest, wishOf } from './words.ts';

type AnswerProps = Closable & { request: TenantRequest };

function questionFor(verb: string, request: TenantRequest): string {
  return `${verb} ${request.task} ${wishOf(request)}?`;
}

async function approve({ id, task }: TenantRequest, given: Body<'/requests/{id}/approve', 'post'>) {
  const body = { ...given, reason: given.reason?.trim() || null };
  const params = { path: { id } };
  const { placed } = await unwrap(api.POST('/requests/{id}/approve', { params, body }));
  toast(placed === null ? `Moved ${task}.` : `Placed ${task} on ${plural(placed, 'device')}.`);
}

function MessageField(field: Field<string>) {
  return (
    <TextInput label="Message to the tenant" description="Optional." maxLength={500} {...field} />
  );
}

function ApproveTierDialog({ request, onClose }: AnswerProps) {
  const params = { path: { id: request.task } };
  const preview = useChangePreview(`requests/${request.id}`, { tier: request.target }, (body) =>
    unwrap(api.POST('/tasks/{id}/preview', { params, body })),
  );
  const form = useForm({
    initial: { reason: '' },
    submit: (values) => approve(request, values),
    onDone: onClose,
  });

  return (
    <PreviewedDialog
      title={questionFor('Approve', request)}
      submitLabel="Approve"
      form={form}
      preview={preview}
      onClose={onClose}
    >
      {preview.refusals.map(({ message }) => (
        <Notice key={message} tone="bad">
          {asSentence(message)}
        </Notice>
      ))}
      <MessageField {...form.field('reason')} />
    </PreviewedDialog>
  );
}

function ApprovePlaceDialog({ request, onClose }: AnswerProps) {
  const offers = useApi('/tasks/{id}/offers', { path: { id: request.task } }).data?.items;
  const offer = offers?.find(({ fleet }) => fleet === request.target);
  const initial: { devices: Typed; reason: string } = {
    devices: request.devices ?? '',
    reason: '',
  };
  const form = useForm({
    initial,
    submit: ({ devices, reason }) => approve(request, { devices: numberOrNull(devices), reason }),
    onDone: onClose,
  });
  const ifEmpty =
    request.devices === null && 'Leave it empty for a standing placement on the whole fleet.';

  return (
    <FormDialog
      title={questionFor('Approve', request)}
      submitLabel="Approve"
      form={form}
      onClose={onClose}
    >
      {offer && <Text size="sm">There is room on {plural(offer.devicesWithRoom, 'device')}.</Text>}
      <AmountInput
        label="Devices"
        description={`It is placed on at most this many, where it fits. ${ifEmpty || ''}`}

        {...form.field('devices')}
      />
      <MessageField {...form.field('reason')} />
    </FormDialog>
  );
}

export function ApproveDialog(props: AnswerProps) {
  const isForTier = props.request.kind === 'tier';
  return isForTier ? <ApproveTierDialog {...props} /> : <ApprovePlaceDialog {...props} />;
}

export function DeclineDialog({ request, onClose }: AnswerProps) {
  async function decline(body: { reason: string }): Promise<string> {
    const params = { path: { id: request.id } };
    await unwrap(api.POST('/requests/{id}/decline', { params, body }));
    return `Declined the request for ${request.task}.`;
  }

  return (
    <ReasonDialog
      title={questionFor('Decline', request)}
      submitLabel="Decline"
      readers={`${request.tenantName} is mailed this.`}
      action={decline}
      onClose={onClose}
    />
  );
}

export function WithdrawDialog({ request, onClose }: AnswerProps) {
  async function withdraw(): Promise<string> {
    await unwrap(api.POST('/requests/{id}/withdraw', { params: { path: { id: request.id } } }));
    return `Withdrew the request for ${request.task}.`;
  }

  return (
    <Confirm
      title={questionFor('Withdraw the request for', request)}
      confirmLabel="Withdraw"
      action={withdraw}
      onClose={onClose}
    >
      The task stays as it is. You can ask again later.
    </Confirm>
  );
}
