import { NativeSelect } from '@mantine/core';
import { IconCopy } from '@tabler/icons-react';
import { api, unwrap } from '../../api/client.ts';
import { useWholeList } from '../../api/queries.ts';
import { thisMonth } from '../../lib/months.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { refuseField, useForm } from '../../ui/use-form.ts';
import { draftAt, type TermsDraft } from './draft.ts';

interface CopyProps {
  onCopy: (terms: TermsDraft) => void;
}

function CopyDialog({ onCopy, onClose }: Closable & CopyProps) {
  const plans = useWholeList('/plans', {}).data ?? [];
  const form = useForm({
    initial: { plan: '' },
    submit({ plan: id }) {
      if (!id) throw refuseField('plan', 'choose a plan');
      return unwrap(api.GET('/plans/{id}', { params: { path: { id } } }));
    },
    onDone(plan) {
      onCopy(draftAt(plan, thisMonth()));
      onClose();
    },
  });

  return (
    <FormDialog title="Copy from a plan" submitLabel="Copy prices" form={form} onClose={onClose}>
      <NativeSelect
        label="Plan"
        description="Its current prices replace all those in the editor. Figures are not converted between currencies."
        data-autofocus
        data={[
          { value: '', label: 'Choose a plan', disabled: true },
          ...plans.map(({ id, name, currency }) => ({ value: id, label: `${name} · ${currency}` })),
        ]}
        {...form.field('plan')}
      />
    </FormDialog>
  );
}

export function CopyPrices({ onCopy }: CopyProps) {
  return (
    <DialogButton
      leftSection={<IconCopy size={16} />}
      dialog={(close) => <CopyDialog onCopy={onCopy} onClose={close} />}
    >
      Copy from a plan
    </DialogButton>
  );
}
