import { Radio, Stack } from '@mantine/core';
import type { Schemas } from '../../api/client.ts';
import { Time } from '../../ui/figures.tsx';
import { Notice } from '../../ui/status.tsx';
import type { Field } from '../../ui/use-form.ts';

type BudgetAction = Schemas['BudgetAction'];

const actions: Record<BudgetAction, { label: string; effect: string }> = {
  warn: { label: 'Warn', effect: 'tasks go on running, and the bill goes on growing.' },
  spot: {
    label: 'Drop to spot',
    effect: 'every task moves to the spot tier, and runs only on spare CPU.',
  },
  stop: { label: 'Stop', effect: 'every task stops.' },
};

export function describeBudgetAction(action: BudgetAction): string {
  return `Once it is spent, ${actions[action].effect}`;
}

export function BudgetActionField(field: Field<BudgetAction>) {
  return (
    <Radio.Group
      label="What the budget does"
      description="Undone when the month turns or the budget rises. Usage counts until each device hears."
      {...field}
    >
      <Stack gap="xs" my={6}>
        {(Object.keys(actions) as BudgetAction[]).map((action) => (
          <Radio
            key={action}
            value={action}
            label={actions[action].label}
            description={describeBudgetAction(action)}
          />
        ))}
      </Stack>
    </Radio.Group>
  );
}

export function BudgetActingNotice({ profile }: { profile: Schemas['BillingProfile'] }) {
  const { budgetActingSince, budgetAction } = profile;
  if (budgetActingSince === null) return null;

  const effects = { warn: 'held back', spot: 'in the spot tier', stop: 'stopped' };
  return (
    <Notice tone={budgetAction === 'stop' ? 'bad' : 'warn'} title="The budget is spent.">
      Tasks have been {effects[budgetAction]} since <Time at={budgetActingSince} />. Raise the
      budget to undo this before the month turns.
    </Notice>
  );
}
