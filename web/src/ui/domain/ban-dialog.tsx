import { NativeSelect, Text, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { HOUR_MS } from '@sublet/schemas/durations';
import { useQuery } from '@tanstack/react-query';
import { api, type Body, type Schemas, unwrap } from '../../api/client.ts';
import { useTenants } from '../../api/directory.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { viewerTimeZone } from '../../lib/time.ts';
import type { ActionButtonProps } from '../buttons.tsx';
import { type Closable, DialogButton, FormDialog } from '../dialogs.tsx';
import { optionsOf } from '../filters.tsx';
import { toast } from '../toast.ts';
import { refuseField, useForm } from '../use-form.ts';
import { reachOf, subjectOf } from './ban-words.ts';
import { DevicePicker, TaskPicker, TenantSelect } from './pickers.tsx';

type Scope = Body<'/bans/preview', 'post'>;

/** What the page that opens the dialog already knows. */
export interface BanTarget {
  task?: string;
  tenant?: string;
  device?: string;
  devices?: Schemas['DeviceSelection'];
}

const TYPING_PAUSE_MS = 300;

const kinds = {
  device: 'A task on one device',
  task: 'A task everywhere',
  tenant: 'Every task of a tenant',
};
const kindsOnSelection = { task: 'A task', tenant: kinds.tenant };

const lengths = [
  { value: 'open', label: 'When it is lifted' },
  { value: '1', label: 'In an hour' },
  { value: '24', label: 'In a day' },
  { value: '168', label: 'In a week' },
  { value: 'chosen', label: 'At a chosen time' },
];

function initialValues({ task = '', tenant = '', device = '' }: BanTarget) {
  const kindOfTask = device ? 'device' : 'task';
  const kind: string = tenant && !task ? 'tenant' : kindOfTask;
  return { kind, task, tenant, device, reason: '', length: 'open', expiresAt: '' };
}
type Values = ReturnType<typeof initialValues>;

/** Undefined until enough is filled in. */
function scopeOf({ kind, task, tenant, device }: Values, { devices }: BanTarget) {
  if (kind === 'tenant') return tenant ? { tenant, devices } : undefined;
  if (kind === 'device') return task && device ? { task, device } : undefined;
  return task ? { task, devices } : undefined;
}

function expiryOf({ length, expiresAt }: Values): string | undefined {
  if (length === 'open') return undefined;
  if (length !== 'chosen') return new Date(Date.now() + Number(length) * HOUR_MS).toISOString();
  if (!expiresAt) throw refuseField('expiresAt', 'choose a date and a time');
  return new Date(expiresAt).toISOString();
}

/** Never gives the count of an earlier scope, since the question quotes it. */
function usePreview(scope: Scope | undefined) {
  const typed = JSON.stringify(scope ?? null);
  const [settled] = useDebouncedValue(typed, TYPING_PAUSE_MS);
  return useQuery({
    queryKey: ['/ban-preview', typed],
    queryFn: () => unwrap(api.POST('/bans/preview', { body: scope ?? {} })),
    enabled: scope !== undefined && typed === settled,
    gcTime: 0,
  });
}

function consequenceOf(scope: Scope, stoppedTasks: number): string {
  const stops =
    stoppedTasks === 0
      ? 'Nothing in this scope is placed now.'
      : 'Each device stops it on hearing of the ban, and a sleeping one when it wakes.';
  const isEverywhere = !scope.device && !scope.devices;
  return isEverywhere ? `${stops} The ban also covers later placements.` : stops;
}

interface BanDialogProps extends Closable {
  target: BanTarget;
  onDone?: (() => void) | undefined;
}

function BanDialog({ target, onDone, onClose }: BanDialogProps) {
  const tenants = useTenants();
  const form = useForm({
    initial: initialValues(target),
    submit(values) {
      const terms = { reason: values.reason, expiresAt: expiryOf(values) };
      return unwrap(api.POST('/bans', { body: { ...scopeOf(values, target), ...terms } }));
    },
    onDone(ban) {
      toast(`Banned ${subjectOf(ban)} ${reachOf(ban)}.`);
      onClose();
      onDone?.();
    },
  });
  const { kind, length } = form.values;
  const scope: Scope | undefined = scopeOf(form.values, target);
  const { data: touched, error } = usePreview(scope);

  function question(): string {
    if (!scope || !touched) return kind === 'tenant' ? 'Ban a tenant' : 'Ban a task';
    const what =
      scope.task ?? `${plural(touched.tasks, 'task')} of ${tenants.nameOf(form.values.tenant)}`;
    return `Ban ${what} on ${scope.device ?? plural(touched.devices, 'device')}?`;
  }
  const waitingFor = scope ? 'Counting what this would stop.' : 'Choose what to ban.';
  const obstacle = error?.message ?? waitingFor;

  return (
    <FormDialog
      title={question()}
      submitLabel="Ban"
      danger
      disabledBecause={!touched && obstacle}
      form={form}
      onClose={onClose}
    >
      <NativeSelect
        label="Scope"
        data={optionsOf(target.devices ? kindsOnSelection : kinds)}
        {...form.field('kind')}
      />
      {kind === 'tenant' && <TenantSelect {...form.field('tenant')} />}
      {kind !== 'tenant' && !target.task && <TaskPicker {...form.field('task')} />}
      {kind === 'device' && !target.device && <DevicePicker {...form.field('device')} />}
      <TextInput
        label="Reason"
        description="The tenant sees it."
        maxLength={500}
        data-autofocus
        {...form.field('reason')}
      />
      <NativeSelect label="Ends" data={lengths} {...form.field('length')} />
      {length === 'chosen' && (
        <TextInput
          label="End time"
          type="datetime-local"
          max="2999-12-31T23:59"
          description={`In ${viewerTimeZone} time.`}
          {...form.field('expiresAt')}
        />
      )}
      <Text size="sm" c="dimmed" role="status">
        {scope && touched ? consequenceOf(scope, touched.tasks) : obstacle}
      </Text>
    </FormDialog>
  );
}

type BanButtonProps = Omit<ActionButtonProps, 'onClick'> & Omit<BanDialogProps, 'onClose'>;

/** Absent for those who may not ban. */
export function BanButton({ target, onDone, children = 'Ban', ...button }: BanButtonProps) {
  if (!useSession().may('fleet.write')) return null;
  return (
    <DialogButton
      {...button}
      dialog={(close) => <BanDialog target={target} onDone={onDone} onClose={close} />}
    >
      {children}
    </DialogButton>
  );
}
