import { Button, NativeSelect, Text } from '@mantine/core';
import { useMutation } from '@tanstack/react-query';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { optionsOf } from '../../ui/filters.tsx';
import { toastFailure } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';

type Alert = Schemas['Alert'];

const lengthsByMinutes = {
  60: '1 hour',
  240: '4 hours',
  1440: '1 day',
  10080: '1 week',
  43200: '30 days',
};

function SilenceDialog({ alert: { id, title }, onClose }: Closable & { alert: Alert }) {
  const form = useForm({
    initial: { minutes: '60' },
    submit: ({ minutes }) =>
      unwrap(
        api.PUT('/alerts/{id}/silence', {
          params: { path: { id } },
          body: { minutes: Number(minutes) },
        }),
      ),
    onDone: onClose,
  });
  return (
    <FormDialog title={`Silence “${title}”?`} submitLabel="Silence" form={form} onClose={onClose}>
      <Text size="sm">
        It stays listed, but sends no mail, even if it grows worse or comes back.
      </Text>
      <NativeSelect
        label="For"
        data-autofocus
        data={optionsOf(lengthsByMinutes)}
        {...form.field('minutes')}
      />
    </FormDialog>
  );
}

export function AlertActions({ alert }: { alert: Alert }) {
  const params = { path: { id: alert.id } };
  const acknowledge = useMutation({
    mutationFn: () => unwrap(api.POST('/alerts/{id}/acknowledge', { params })),
    onError: toastFailure,
  });
  const unsilence = useMutation({
    mutationFn: () => unwrap(api.DELETE('/alerts/{id}/silence', { params })),
    onError: toastFailure,
  });

  return (
    <>
      {alert.acknowledgedAt === null && (
        <Button size="xs" loading={acknowledge.isPending} onClick={() => acknowledge.mutate()}>
          Acknowledge
        </Button>
      )}
      {alert.silencedUntil === null ? (
        <DialogButton size="xs" dialog={(close) => <SilenceDialog alert={alert} onClose={close} />}>
          Silence
        </DialogButton>
      ) : (
        <Button size="xs" loading={unsilence.isPending} onClick={() => unsilence.mutate()}>
          End silence
        </Button>
      )}
    </>
  );
}
