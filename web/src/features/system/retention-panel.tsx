import { SimpleGrid, Stack, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { formatCount } from '../../lib/format.ts';
import { formatMonth } from '../../lib/months.ts';
import { formatTime } from '../../lib/time.ts';
import { DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { TenantName } from '../../ui/domain/names.tsx';
import { RelativeTime } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { wholeNumber } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';

type Settings = Schemas['RetentionSettings'];
type Name = keyof Settings;

const fields: Record<Name, { label: string; unit: string; least: number }> = {
  deviceUsageDays: { label: 'Hourly usage by device', unit: 'days', least: 62 },
  deviceEventDays: { label: 'Device events', unit: 'days', least: 31 },
  eventsPerDevice: { label: 'Events of one device', unit: 'events', least: 100 },
  refusalDays: { label: 'Refused messages', unit: 'days', least: 2 },
  alertDays: { label: 'Resolved alerts', unit: 'days', least: 31 },
  webhookDeliveryDays: { label: 'Webhook deliveries', unit: 'days', least: 1 },
  messageDays: { label: "Tasks' messages", unit: 'days', least: 1 },
  messagesPerTask: { label: 'Messages of one task', unit: 'messages', least: 1000 },
  auditDays: { label: 'Audit log', unit: 'days', least: 90 },
};
const names = Object.keys(fields) as Name[];

function forEachSetting<Value>(valueOf: (name: Name) => Value): Record<Name, Value> {
  return Object.fromEntries(names.map((name) => [name, valueOf(name)])) as Record<Name, Value>;
}

function RetentionDialog({ settings, onClose }: { settings: Settings; onClose: () => void }) {
  const form = useForm({
    initial: forEachSetting((name) => String(settings[name])),
    submit(values) {
      const body = forEachSetting((name) => wholeNumber(name, values[name]));
      return unwrap(api.PUT('/retention', { body }));
    },
    onDone() {
      toast('Saved. It applies in an hour.');
      onClose();
    },
  });
  const shortened = names.filter((name) => Number(form.values[name]) < settings[name]);

  return (
    <FormDialog
      title="Change retention"
      form={form}
      submitLabel="Save"
      danger={shortened.length > 0}
      onClose={onClose}
    >
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        {names.map((name) => (
          <TextInput
            key={name}
            label={fields[name].label}
            description={`In ${fields[name].unit}, ${fields[name].least} or more`}
            inputMode="numeric"
            {...form.field(name)}
          />
        ))}
      </SimpleGrid>
      {shortened.length > 0 && (
        <Notice tone="warn" title="Older records will be deleted for good, starting in an hour:">
          {shortened.map((name) => fields[name].label.toLowerCase()).join(', ')}.
        </Notice>
      )}
    </FormDialog>
  );
}

function Kept({ retention }: { retention: Schemas['Retention'] }) {
  const { settings, deviceUsageHeldBy: hold, deviceUsageKeptFrom: keptFrom } = retention;
  const periods = names.map((name): [string, string] => [
    fields[name].label,
    `${formatCount(settings[name])} ${fields[name].unit}`,
  ]);
  return (
    <Stack gap="sm" maw={560}>
      {hold && (
        <Notice tone="calm" title={`Hourly usage is kept from ${formatMonth(hold.month)} on.`}>
          That month {hold.cause === 'disputed' ? 'has an open dispute' : 'is not invoiced'} for{' '}
          <TenantName id={hold.tenant} />.
        </Notice>
      )}
      <Facts
        facts={{
          ...Object.fromEntries(periods),
          'Hourly usage begins': keptFrom ? formatTime(keptFrom, 'date', 'UTC') : undefined,
          'Last applied': <RelativeTime at={retention.lastRunAt} otherwise="Not yet" />,
        }}
      />
    </Stack>
  );
}

export function RetentionPanel() {
  const source = useApi('/retention', {});
  const settings = source.data?.settings;
  return (
    <Panel
      title="Retention"
      description="Invoices, each line's devices and days, and usage by tenant, task and fleet are kept for ever."
      actions={
        settings && (
          <DialogButton
            size="xs"
            dialog={(close) => <RetentionDialog settings={settings} onClose={close} />}
          >
            Change
          </DialogButton>
        )
      }
    >
      <Loaded source={source}>{(retention) => <Kept retention={retention} />}</Loaded>
    </Panel>
  );
}
