import { Button, Group, Text } from '@mantine/core';
import type { ReactNode } from 'react';
import { ApiError } from '../../api/client.ts';
import { FormFrame } from '../../ui/form.tsx';
import { Panel } from '../../ui/panel.tsx';
import type { Field, Submission } from '../../ui/use-form.ts';
import { DecimalInput } from './decimal-input.tsx';
import { noPrice, type TermsDraft, termsOf } from './draft.ts';
import { type Charge, reservations, useTierCharges } from './meters.ts';
import classes from './plans.module.css';
import { PreviewPanel } from './preview-panel.tsx';
import { PriceEditor } from './price-editor.tsx';
import { errorIn, usePlanPreview } from './use-preview.ts';

interface PlanEditorProps {
  form: Submission;
  terms: Field<TermsDraft>;
  currency: string;
  submitLabel: string;
  /** What saving will touch. */
  consequence: string;
  cancel: ReactNode;
  /** The fields above the prices. */
  children: ReactNode;
}

export function PlanEditor({ form, terms, currency, ...frame }: PlanEditorProps) {
  const draft = terms.value;
  const tiers = useTierCharges();
  const preview = usePlanPreview(currency, termsOf(draft));

  // Saving can refuse what the preview accepts, such as taking the price off a tier in use.
  const refusedOnSaving = terms.error && form.error instanceof ApiError ? form.error.errors : [];
  const errorAt = (path: string) =>
    errorIn([...refusedOnSaving, ...preview.refusals], `terms.${path}`);

  const editorOf = (charge: Charge) => (
    <PriceEditor
      key={charge.path}
      charge={charge}
      draft={draft.prices[charge.path] ?? noPrice}
      currency={currency}
      sampleQuantity={preview.quantityOf(charge)}
      errorAt={errorAt}
      onChange={(price) =>
        terms.onChange({ ...draft, prices: { ...draft.prices, [charge.path]: price } })
      }
    />
  );

  const limit = (name: 'minimum' | 'maximum') => ({
    placeholder: 'None',
    value: draft[name],
    error: errorAt(name),
    onChange: (typed: string) => terms.onChange({ ...draft, [name]: typed }),
  });

  const saveBar = (
    <Group gap="xs" justify="flex-end" className={classes.saveBar}>
      <Text size="sm" c={form.error ? 'var(--bad)' : 'dimmed'} flex="1 1 200px" role="status">
        {form.error ? `Nothing was saved. ${form.error.message}` : frame.consequence}
      </Text>
      {frame.cancel}
      <Button type="submit" variant="filled" loading={form.isPending}>
        {frame.submitLabel}
      </Button>
    </Group>
  );

  return (
    <div className={classes.editor}>
      {/* The bar, which is always in view, tells of a refusal instead of the frame. */}
      <FormFrame form={{ ...form, generalError: undefined }} buttons={saveBar}>
        {frame.children}
        <Panel title="Tiers" description="A tick is one millisecond of a device's CPU." flush>
          {tiers.map(editorOf)}
        </Panel>
        <Panel
          title="Reservations"
          description="Prorated by the time that each task is placed."
          flush
        >
          {reservations.map(editorOf)}
        </Panel>
        <Panel title="Monthly limits" description="On a tenant's charges before tax.">
          <div className={classes.fields}>
            <DecimalInput label={`Minimum (${currency})`} {...limit('minimum')} />
            <DecimalInput label={`Maximum (${currency})`} {...limit('maximum')} />
          </div>
        </Panel>
      </FormFrame>
      <div className={classes.preview}>
        <PreviewPanel preview={preview} />
      </div>
    </div>
  );
}
