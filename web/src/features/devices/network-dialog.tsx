import { Checkbox, PasswordInput, Text, TextInput } from '@mantine/core';
import { useQuery } from '@tanstack/react-query';
import { api, ApiError, unwrap } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { Notice } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { refuseField, useForm } from '../../ui/use-form.ts';
import { type CareTarget, describeOutcome } from './connection-dialogs.tsx';

export const UNABLE = 'has no valid certificate, or its firmware has not said that it takes them';

const blank = { ssid: '', password: '', isOpen: false, brokerUrl: '' };

function changeIn({ ssid, password, isOpen, brokerUrl }: typeof blank) {
  const hasWifi = ssid !== '' || password !== '';
  if (!hasWifi && brokerUrl === '') throw refuseField('ssid', 'give a network, a broker or both');
  if (hasWifi && password === '' && !isOpen) {
    throw refuseField('password', 'give the password, or mark the network as open');
  }
  return { wifi: hasWifi ? { ssid, password } : undefined, brokerUrl: brokerUrl || undefined };
}

/** The form is flat, so `wifi.ssid` has to find its field as `ssid`. */
function onFormFields(error: unknown): never {
  if (!(error instanceof ApiError)) throw error;
  const errors = error.errors.map((one) => ({ ...one, field: one.field.replace('wifi.', '') }));
  throw new ApiError(error.status, error.message, errors);
}

export function NetworkDialog({ devices, name, onDone, onClose }: CareTarget & Closable) {
  const preview = useQuery({
    queryKey: ['/connection-preview', devices],
    queryFn: () => unwrap(api.POST('/devices/connection/preview', { body: { devices } })),
    gcTime: 0,
  });
  const form = useForm({
    initial: blank,
    submit(values) {
      const body = { devices, ...changeIn(values), confirmDevices: preview.data?.able };
      return unwrap(api.POST('/devices/connection', { body })).catch((error: unknown) => {
        void preview.refetch();
        return onFormFields(error);
      });
    },
    onDone(result) {
      toast(describeOutcome('Sent new settings to', result));
      onClose();
      onDone?.();
    },
  });

  const { selected = 0, able = 0 } = preview.data ?? {};
  const whyNone = preview.data ? 'No device here can be sent settings.' : 'Counting the devices.';
  return (
    <FormDialog
      title={`Change the connection of ${name}?`}
      submitLabel={preview.data ? `Change ${plural(able, 'device')}` : 'Change'}
      danger
      disabledBecause={able === 0 && whyNone}
      form={form}
      onClose={onClose}
    >
      <Text size="sm">
        A device tries the new settings once, and goes back to its present ones if it cannot reach
        Sublet with them. Keep the old network up until then. What you leave empty stays as it is.
      </Text>
      {preview.error && <Notice tone="bad">{preview.error.message}</Notice>}
      {selected > able && (
        <Notice tone="warn">
          Settings cannot go to {plural(selected - able, 'device')}: each {UNABLE}.
        </Notice>
      )}
      <TextInput label="Wi-Fi network" autoComplete="off" data-autofocus {...form.field('ssid')} />
      {!form.values.isOpen && (
        <PasswordInput
          label="Wi-Fi password"
          description="Sublet never shows it again."
          autoComplete="new-password"
          {...form.field('password')}
        />
      )}
      <Checkbox
        label="Open network"
        checked={form.values.isOpen}
        onChange={(event) => form.set({ isOpen: event.currentTarget.checked, password: '' })}
      />
      <TextInput
        label="Broker address"
        description="The broker's certificate must name this host."
        placeholder="mqtts://fleet.example.com:8883"
        {...form.field('brokerUrl')}
      />
    </FormDialog>
  );
}
