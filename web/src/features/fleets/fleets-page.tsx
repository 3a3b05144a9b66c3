import { NativeSelect, TextInput } from '@mantine/core';
import { IconPlus, IconStack2 } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { usePagedList } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { plural, suggestId } from '../../lib/format.ts';
import { type Column, DataTable } from '../../ui/data-table.tsx';
import { type Closable, ConfirmButton, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { useUsageColumn } from '../../ui/domain/usage-column.tsx';
import { Count, Muted } from '../../ui/figures.tsx';
import { optionsOf } from '../../ui/filters.tsx';
import { IdField } from '../../ui/id-field.tsx';
import { Page } from '../../ui/page.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { useForm } from '../../ui/use-form.ts';

type Fleet = Schemas['Fleet'];

const chips: Record<Schemas['Chip'], string> = {
  esp32: 'ESP32',
  esp32s2: 'ESP32-S2',
  esp32s3: 'ESP32-S3',
  esp32c2: 'ESP32-C2',
  esp32c3: 'ESP32-C3',
  esp32c5: 'ESP32-C5',
  esp32c6: 'ESP32-C6',
  esp32p4: 'ESP32-P4',
};

function FleetDialog({ fleet, onClose }: Closable & { fleet?: Fleet }) {
  const form = useForm({
    initial: { id: '', name: fleet?.name ?? '', chip: fleet?.chip ?? 'esp32s3' },
    submit: ({ id, ...body }) =>
      fleet
        ? unwrap(api.PATCH('/fleets/{id}', { params: { path: { id: fleet.id } }, body }))
        : unwrap(api.POST('/fleets', { body: { ...body, id: id || suggestId(body.name) } })),
    onDone: onClose,
  });

  return (
    <FormDialog
      title={fleet ? `Edit ${fleet.name}` : 'New fleet'}
      submitLabel={fleet ? 'Save' : 'Add fleet'}
      form={form}
      onClose={onClose}
    >
      <TextInput label="Name" data-autofocus {...form.field('name')} />
      {!fleet && <IdField forName={form.values.name} {...form.field('id')} />}
      <NativeSelect label="Chip" data={optionsOf(chips)} {...form.field('chip')} />
    </FormDialog>
  );
}

function whyKept({ id, deviceCount }: Fleet): string | false {
  if (id === 'default') return 'New devices join the default fleet, so it stays.';
  return deviceCount > 0 && `Move its ${plural(deviceCount, 'device')} to another fleet first.`;
}

function FleetActions({ fleet }: { fleet: Fleet }) {
  async function remove(): Promise<string> {
    await unwrap(api.DELETE('/fleets/{id}', { params: { path: { id: fleet.id } } }));
    return `Deleted ${fleet.name}.`;
  }

  return (
    <>
      <DialogButton
        size="compact-xs"
        dialog={(close) => <FleetDialog fleet={fleet} onClose={close} />}
      >
        Edit
      </DialogButton>
      <ConfirmButton
        label="Delete"
        size="compact-xs"
        disabledBecause={whyKept(fleet)}
        title={`Delete ${fleet.name}?`}
        confirmLabel="Delete fleet"
        action={remove}
      >
        It has no devices. This cannot be undone.
      </ConfirmButton>
    </>
  );
}

export default function FleetsPage() {
  const mayChange = useSession().may('fleet.write');
  const fleets = usePagedList('/fleets', {});

  const columns: Column<Fleet>[] = [
    {
      header: 'Fleet',
      cell: ({ id, name }) => (
        <Link to="/fleets/$id" params={{ id }}>
          {name}
        </Link>
      ),
    },
    { header: 'Id', secondary: true, cell: ({ id }) => <Muted>{id}</Muted> },
    { header: 'Chip', cell: ({ chip }) => chips[chip] },
    {
      header: 'Devices',
      kind: 'figure',
      cell: ({ id, deviceCount }) => (
        <Link to="/devices" search={{ fleet: id }}>
          <Count value={deviceCount} />
        </Link>
      ),
    },
    useUsageColumn('fleet'),
    {
      header: 'Actions',
      kind: 'actions',
      hidden: !mayChange,
      cell: (fleet) => <FleetActions fleet={fleet} />,
    },
  ];

  return (
    <Page
      title="Fleets"
      description="Groups of devices that share a chip, a schedule and a power profile. Every device is in one."
      actions={
        mayChange && (
          <DialogButton
            variant="filled"
            leftSection={<IconPlus size={16} />}
            dialog={(close) => <FleetDialog onClose={close} />}
          >
            New fleet
          </DialogButton>
        )
      }
    >
      <Panel flush>
        <DataTable
          label="Fleets"
          source={fleets}
          columns={columns}
          rowKey={({ id }) => id}
          empty={<Empty icon={IconStack2} title="No fleets on this page" />}
        />
      </Panel>
    </Page>
  );
}
