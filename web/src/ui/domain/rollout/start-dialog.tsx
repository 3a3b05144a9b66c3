import { Box } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../../../api/client.ts';
import { useTypedAnswer } from '../../../api/use-typed-answer.ts';
import { plural } from '../../../lib/format.ts';
import { type Closable, FormDialog } from '../../dialogs.tsx';
import { Loaded } from '../../states.tsx';
import { Notice } from '../../status.tsx';
import { asSentence, useForm } from '../../use-form.ts';
import { RolloutPreview } from './preview.tsx';
import { SettingsFields } from './settings-fields.tsx';
import { blankDraft, type Settings, settingsOf } from './settings.ts';
import type { Rollout } from './words.ts';

type WithSettings<Request> = Request & { settings: Partial<Settings> };

interface StartDialogProps<Request> extends Closable {
  /** Tells its previews from those of other dialogs. */
  subject: string;
  title: (devices: string) => string;
  submitLabel: string;
  request: Request;
  /** Why there is nothing to preview yet. */
  missing?: string | false;
  preview: (body: WithSettings<Request>) => Promise<Schemas['RolloutPreview']>;
  start: (body: WithSettings<Request>) => Promise<Rollout>;
  children: ReactNode;
}

/** Starts a rollout or a return, but only while the preview is of what the form holds. */
export function StartDialog<Request extends object>(props: StartDialogProps<Request>) {
  const { subject, title, submitLabel, request, missing, onClose, children } = props;
  const navigate = useNavigate();
  const [draft, setDraft] = useState(blankDraft);
  const body = { ...request, settings: settingsOf(draft) };

  const { source, isBehind } = useTypedAnswer(
    `/previews/${subject}`,
    missing ? null : body,
    async (asked) => asked && props.preview(asked),
  );
  const preview = source.data?.answer;
  const refusals = isBehind ? [] : (source.data?.refusals ?? []);
  const [refusal] = refusals;

  const form = useForm({
    initial: {},
    submit: () => props.start(body),
    onDone({ id }) {
      onClose();
      void navigate({ to: '/rollouts/$id', params: { id } });
    },
  });

  function whyNotYet(): string | null {
    if (missing) return missing;
    if (refusal?.field.startsWith('settings')) return 'Correct the advanced settings first.';
    if (refusal) return asSentence(refusal.message);
    return isBehind || !preview ? 'Wait to see which devices this touches.' : preview.refusal;
  }

  return (
    <FormDialog
      wide
      title={title(preview?.included ? plural(preview.included, 'device') : 'devices')}
      submitLabel={submitLabel}
      disabledBecause={whyNotYet()}
      form={form}
      onClose={onClose}
    >
      {children}
      <SettingsFields
        draft={draft}
        onChange={(changes) => setDraft((current) => ({ ...current, ...changes }))}
        inForce={preview?.settings}
        refusals={refusals}
      />
      {refusal && <Notice tone="warn">{whyNotYet()}</Notice>}
      {!missing && !refusal && (
        <Box aria-busy={isBehind}>
          <Loaded source={source} lines={2}>
            {({ answer }) => answer && <RolloutPreview preview={answer} />}
          </Loaded>
        </Box>
      )}
    </FormDialog>
  );
}
