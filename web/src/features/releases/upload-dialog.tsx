import { Button, Group, NativeSelect, Progress, Stack, Text, TextInput } from '@mantine/core';
import { useNavigate } from '@tanstack/react-router';
import { useState } from 'react';
import { useFleets } from '../../api/directory.ts';
import { type Closable, Dialog, FormDialog } from '../../ui/dialogs.tsx';
import { releaseName } from '../../ui/domain/release-names.tsx';
import { FileField } from '../../ui/file-field.tsx';
import { Notice } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { useForm } from '../../ui/use-form.ts';
import type { Release } from './release.ts';
import { type ReleaseForm, sendRelease } from './send-release.ts';

const initial: ReleaseForm = { file: null, fleet: '', notes: '' };

function outcomeOf(release: Release & { isNew: boolean }): string {
  return release.isNew
    ? `Uploaded ${releaseName(release)}`
    : `${releaseName(release)} was already uploaded`;
}

export function UploadDialog({ onClose }: Closable) {
  const navigate = useNavigate();
  const fleets = useFleets();
  const [percent, setPercent] = useState(0);
  const open = ({ id }: Release) => void navigate({ to: '/releases/$id', params: { id } });

  const form = useForm({
    initial,
    submit: (values) => sendRelease(values, setPercent),
    onDone(release) {
      if (release.warnings.length > 0) return;
      toast(`${outcomeOf(release)}.`);
      open(release);
    },
  });

  const uploaded = form.result;
  if (uploaded && uploaded.warnings.length > 0) {
    return (
      <Dialog title={outcomeOf(uploaded)} onClose={onClose}>
        <Stack gap="sm">
          {uploaded.warnings.map((warning) => (
            <Notice key={warning} tone="warn">
              {warning}
            </Notice>
          ))}
          <Group justify="flex-end">
            <Button variant="filled" data-autofocus onClick={() => open(uploaded)}>
              Open the release
            </Button>
          </Group>
        </Stack>
      </Dialog>
    );
  }

  return (
    <FormDialog title="Upload a release" submitLabel="Upload" form={form} onClose={onClose}>
      <FileField label="Signed image" extension=".release" {...form.field('file')} />
      <Text size="xs" c="dimmed" mt={-8}>
        Its version and chip are read from the image.
      </Text>
      <NativeSelect
        label="Check against a fleet"
        description="Optional. An image for another chip is then refused."
        data={[{ value: '', label: 'No fleet' }, ...fleets.options]}
        {...form.field('fleet')}
      />
      <TextInput
        label="Notes"
        description="Optional. What changed."
        maxLength={500}
        {...form.field('notes')}
      />
      {form.isPending && (
        <Stack gap={4}>
          <Progress value={percent} aria-label="Upload progress" />
          <Text size="xs" c="dimmed">
            {percent < 100 ? `Sending, ${Math.floor(percent)}%` : 'Checking the image'}
          </Text>
        </Stack>
      )}
    </FormDialog>
  );
}
