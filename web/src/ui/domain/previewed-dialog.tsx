import { Box } from '@mantine/core';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { useTypedAnswer } from '../../api/use-typed-answer.ts';
import { type Closable, FormDialog } from '../dialogs.tsx';
import { Loaded } from '../states.tsx';
import { asSentence, type Field, type Submission } from '../use-form.ts';
import { ChangePreview } from './change-preview.tsx';

/** Previews a change as it is typed. `subject` names what is being changed. */
export function useChangePreview<Body>(
  subject: string,
  body: Body,
  ask: (body: Body) => Promise<Schemas['ChangePreview']>,
) {
  const { source, isBehind } = useTypedAnswer(`/previews/${subject}`, body, ask);
  const refusals = isBehind ? [] : (source.data?.refusals ?? []);

  /** Adds the preview's refusal to a field. */
  function checked<Value>(field: Field<Value>): Field<Value> {
    const refusal = refusals.find(({ field: name }) => name === field.name);
    return refusal ? { ...field, error: asSentence(refusal.message) } : field;
  }
  return { source, isBehind, refusals, checked };
}

type PreviewState = ReturnType<typeof useChangePreview>;

function whyNotYet({ source, isBehind, refusals: [refusal] }: PreviewState): string | false {
  if (refusal) return asSentence(refusal.message);
  return (isBehind || !source.data) && 'Wait to see what this would change.';
}

interface PreviewedDialogProps extends Closable {
  title: string;
  submitLabel?: string;
  form: Submission;
  preview: PreviewState;
  children: ReactNode;
}

/** A form that can be saved only while the preview under it is of what it holds. */
export function PreviewedDialog({ preview, children, ...dialog }: PreviewedDialogProps) {
  return (
    <FormDialog submitLabel="Save" {...dialog} wide disabledBecause={whyNotYet(preview)}>
      {children}
      <Box mt="xs" aria-busy={preview.isBehind}>
        <Loaded source={preview.source} lines={1}>
          {({ answer }) => answer && <ChangePreview preview={answer} />}
        </Loaded>
      </Box>
    </FormDialog>
  );
}
