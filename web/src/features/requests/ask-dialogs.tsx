import { NativeSelect, Radio, Stack, Text, TextInput } from '@mantine/core';
import { IconStack2 } from '@tabler/icons-react';
import { Link } from '@tanstack/react-router';
import { api, type Body, type Schemas, unwrap } from '../../api/client.ts';
import { useTiers } from '../../api/directory.ts';
import { useApi } from '../../api/queries.ts';
import { plural } from '../../lib/format.ts';
import { AmountInput } from '../../ui/amount-input.tsx';
import { type Closable, FormDialog } from '../../ui/dialogs.tsx';
import { Empty, Loaded } from '../../ui/states.tsx';
import { toast } from '../../ui/toast.ts';
import { numberOrNull, type Typed } from '../../ui/typed-values.ts';
import { type Field, refuseField, useForm } from '../../ui/use-form.ts';

type AskProps = Closable & { task: Schemas['Task'] };

async function ask(request: Body<'/requests', 'post'>): Promise<void> {
  const body = { ...request, note: request.note?.trim() || null };
  await unwrap(api.POST('/requests', { body }));
  toast('Sent. The answer will be mailed to you.');
}

function NoteField(field: Field<string>) {
  return (
    <TextInput label="Note for the operator" description="Optional." maxLength={500} {...field} />
  );
}

export function AskForTierDialog({ task, onClose }: AskProps) {
  const tiers = useTiers();
  const form = useForm({
    initial: { tier: '', note: '' },
    submit(values) {
      if (!values.tier) throw refuseField('tier', 'choose a tier');
      return ask({ kind: 'tier', task: task.id, ...values });
    },
    onDone: onClose,
  });
  const others = tiers.options.filter(({ value }) => value !== task.tier);

  return (
    <FormDialog
      title={`Request another tier for ${task.id}`}
      submitLabel="Send request"
      form={form}
      onClose={onClose}
    >
      <NativeSelect
        label="Tier"
        description={`It is in ${tiers.nameOf(task.tier)} now.`}
        data={[{ value: '', label: 'Choose a tier', disabled: true }, ...others]}
        data-autofocus
        {...form.field('tier')}
      />
      <NoteField {...form.field('note')} />
      <Text size="sm">
        <Link to="/tenants/$id/what-if" params={{ id: task.tenant }}>
          See what your usage would cost in another tier
        </Link>
      </Text>
    </FormDialog>
  );
}

function describeOffer({ devicesWithRoom, placed, deepSleeps }: Schemas['FleetOffer']): string {
  const facts = [
    `Room on ${plural(devicesWithRoom, 'device')}.`,
    placed > 0 && `Already on ${plural(placed, 'device')}.`,
    deepSleeps && 'Its devices sleep between rounds.',
  ];
  return facts.filter(Boolean).join(' ');
}

function FleetChoice({ offers, ...field }: Field<string> & { offers: Schemas['FleetOffer'][] }) {
  return (
    <Radio.Group label="Fleet" {...field}>
      <Stack gap="xs" my="xs">
        {offers.map((offer) => (
          <Radio
            key={offer.fleet}
            value={offer.fleet}
            label={offer.name}
            description={describeOffer(offer)}
          />
        ))}
      </Stack>
    </Radio.Group>
  );
}

export function AskForPlaceDialog({ task, onClose }: AskProps) {
  const offers = useApi('/tasks/{id}/offers', { path: { id: task.id } });
  const initial: { fleet: string; devices: Typed; note: string } = {
    fleet: '',
    devices: '',
    note: '',
  };
  const form = useForm({
    initial,
    submit({ fleet, devices, note }) {
      if (!fleet) throw refuseField('fleet', 'choose a fleet');
      const most = numberOrNull(devices);
      return ask({ kind: 'place', task: task.id, fleet, devices: most, note });
    },
    onDone: onClose,
  });

  return (
    <FormDialog
      title={`Request a place for ${task.id}`}
      submitLabel="Send request"
      disabledBecause={offers.data?.items.length === 0 && 'No fleet is open to requests.'}
      form={form}
      onClose={onClose}
    >
      <Loaded source={offers} lines={2}>
        {({ items }) =>
          items.length === 0 ? (
            <Empty icon={IconStack2} title="No fleet is open to requests">
              Fleets appear here once the operator opens them.
            </Empty>
          ) : (
            <>
              <FleetChoice offers={items} {...form.field('fleet')} />
              <AmountInput
                label="Devices"
                description="The most you want. Leave it empty for the whole fleet, with devices that join it later."

                {...form.field('devices')}
              />
              <NoteField {...form.field('note')} />
            </>
          )
        }
      </Loaded>
    </FormDialog>
  );
}
