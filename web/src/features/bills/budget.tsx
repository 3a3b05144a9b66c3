import { Group, Progress, Stack, Text, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { percentOf } from '../../lib/format.ts';
import { formatMoney, negated, scaled, sumAmounts } from '../../lib/money.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Status, type Tone } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { textOrNull } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';
import { BudgetActionField, describeBudgetAction } from './budget-action.tsx';

type Profile = Schemas['BillingProfile'];
type Costs = Schemas['Costs'];

function BudgetDialog({ profile, onClose }: Closable & { profile: Profile }) {
  const form = useForm({
    initial: { monthlyBudget: profile.monthlyBudget ?? '', action: profile.budgetAction },
    submit: ({ monthlyBudget, action }) =>
      unwrap(
        api.PUT('/tenants/{id}/billing/budget', {
          params: { path: { id: profile.tenant } },
          body: { monthlyBudget: textOrNull(monthlyBudget), action },
        }),
      ),
    onDone(_, { monthlyBudget }) {
      toast(monthlyBudget.trim() ? 'The budget is saved.' : 'The budget is removed.');
      onClose();
    },
  });
  return (
    <FormDialog title="Monthly budget" submitLabel="Save" form={form} onClose={onClose}>
      <TextInput
        label={`Budget in ${profile.currency}`}
        description="Before tax. Leave empty for no budget."
        inputMode="decimal"
        data-autofocus
        {...form.field('monthlyBudget')}
      />
      <BudgetActionField {...form.field('action')} />
    </FormDialog>
  );
}

function outlookOf({ amount, forecast, currency }: Costs, budget: string) {
  const gap = (larger: string, smaller: string) =>
    formatMoney(sumAmounts([larger, negated(smaller)]), currency);
  const outlook = (tone: Tone, label: string, detail: string) => ({ tone, label, detail });

  if (scaled(amount) > scaled(budget)) {
    return outlook('bad', 'Over budget', `${gap(amount, budget)} over so far.`);
  }
  if (forecast !== null && scaled(forecast) > scaled(budget)) {
    return outlook('warn', 'Heading over', `The forecast is ${gap(forecast, budget)} over.`);
  }
  return outlook('good', 'Within budget', `${gap(budget, amount)} left.`);
}

function BudgetUse({ costs, budget }: { costs: Costs; budget: string }) {
  const { amount, forecast, currency } = costs;
  const { tone, label, detail } = outlookOf(costs, budget);
  const percentFor = (spent: string) =>
    scaled(spent) > scaled(budget) ? 100 : percentOf(scaled(spent), scaled(budget));

  return (
    <Stack gap="xs">
      <Group justify="space-between" gap="xs">
        <span>
          <b>{formatMoney(amount, currency)}</b> <Muted>of {formatMoney(budget, currency)}</Muted>
        </span>
        <Status tone={tone}>{label}</Status>
      </Group>
      <Progress.Root size={8} data-tone={tone} aria-hidden>
        <Progress.Section color="var(--tone-fill)" value={percentFor(amount)} />
        <Progress.Section
          color="var(--tone-fill)"
          opacity={0.35}
          value={percentFor(forecast ?? amount) - percentFor(amount)}
        />
      </Progress.Root>
      <Muted>
        {detail} {forecast !== null && 'The paler part of the bar is the forecast.'}
      </Muted>
    </Stack>
  );
}

export function BudgetPanel({ costs, profile }: { costs: Costs; profile: Profile }) {
  const budget = profile.monthlyBudget;
  const edit = (
    <DialogButton size="xs" dialog={(close) => <BudgetDialog profile={profile} onClose={close} />}>
      {budget === null ? 'Set budget' : 'Change budget'}
    </DialogButton>
  );
  return (
    <Panel title="Budget" actions={edit}>
      {budget === null ? (
        <Text size="sm" c="dimmed">
          With a monthly budget, this page warns as soon as the forecast passes it.
        </Text>
      ) : (
        <Stack gap="xs">
          <BudgetUse costs={costs} budget={budget} />
          <Muted>{describeBudgetAction(profile.budgetAction)}</Muted>
        </Stack>
      )}
    </Panel>
  );
}
