import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatBytes, plural } from '../../lib/format.ts';
import { AmountInput } from '../../ui/amount-input.tsx';
import { CheckboxField } from '../../ui/checkbox-field.tsx';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { Bytes, Muted } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { numberOrNull, type Typed } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';

type Fleet = Schemas['Fleet'];
type Capacity = Schemas['FleetCapacity'];

interface Values {
  taskSlots: Typed;
  memoryBytes: Typed;
  openToRequests: boolean;
}

function CapacityDialog({
  fleet,
  capacity,
  onClose,
}: Closable & { fleet: Fleet; capacity: Capacity }) {
  const initial: Values = { ...capacity, memoryBytes: capacity.memoryBytes ?? '' };
  const form = useForm({
    initial,
    submit({ taskSlots, memoryBytes, openToRequests }) {
      const body = {
        taskSlots: Number(taskSlots),
        memoryBytes: numberOrNull(memoryBytes),
        openToRequests,
      };
      return unwrap(
        api.PATCH('/fleets/{id}/capacity', { params: { path: { id: fleet.id } }, body }),
      );
    },
    onDone: onClose,
  });

  return (
    <FormDialog
      title={`Capacity of ${fleet.name}`}
      submitLabel="Save"
      form={form}
      onClose={onClose}
    >
      <AmountInput
        label="Task slots"
        description="Tasks that one device can hold, up to 64."
        data-autofocus

        {...form.field('taskSlots')}
      />
      <AmountInput
        label="Memory for tenants (bytes)"
        description="For the stacks and memory of one device's tasks. Leave it empty for no limit."

        {...form.field('memoryBytes')}
      />
      <CheckboxField
        label="Open to requests"
        description="Tenants see this fleet's name, and how many of its devices have room for their task."
        {...form.field('openToRequests')}
      />
    </FormDialog>
  );
}

function factsOf(capacity: Capacity) {
  const { taskSlots, memoryBytes, mostSlotsUsed, mostMemoryUsedBytes } = capacity;
  return {
    'Task slots': taskSlots,
    Memory: memoryBytes === null ? <Muted>No limit</Muted> : <Bytes value={memoryBytes} />,
    'Most in use': `${plural(mostSlotsUsed, 'slot')}, ${formatBytes(mostMemoryUsedBytes)}`,
    Requests: capacity.openToRequests ? 'Open to tenants' : 'Closed',
  };
}

export function CapacityPanel({ fleet }: { fleet: Fleet }) {
  const mayChange = useSession().may('fleet.write');
  const source = useApi('/fleets/{id}/capacity', { path: { id: fleet.id } });
  const { data: capacity } = source;

  const edit = mayChange && capacity && (
    <DialogButton
      size="xs"
      aria-label="Edit capacity"
      dialog={(close) => <CapacityDialog fleet={fleet} capacity={capacity} onClose={close} />}
    >
      Edit
    </DialogButton>
  );
  return (
    <Panel title="Capacity" description="What each device has for tenants." actions={edit}>
      <Loaded source={source}>{(loaded) => <Facts facts={factsOf(loaded)} />}</Loaded>
    </Panel>
  );
}
