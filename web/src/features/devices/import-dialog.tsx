import { Button, FileInput, Group, SimpleGrid, Stack, TextInput } from '@mantine/core';
import { useDebouncedValue } from '@mantine/hooks';
import { IconDownload, IconFileSpreadsheet } from '@tabler/icons-react';
import { skipToken, useQuery } from '@tanstack/react-query';
import { useRef, useState } from 'react';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { saveFile } from '../../lib/download.ts';
import { plural } from '../../lib/format.ts';
import { ActionButton } from '../../ui/buttons.tsx';
import { type Closable, Dialog, FormDialog } from '../../ui/dialogs.tsx';
import { FleetSelect, TagsField } from '../../ui/domain/pickers.tsx';
import { Loading } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { refuseField, useForm } from '../../ui/use-form.ts';
import { ImportPreview } from './import-preview.tsx';

const TYPING_PAUSE_MS = 400;

const blank = { fleet: 'default', tags: [] as string[], idColumn: '' };

/** Sends the bytes as they are: the server works out the encoding. */
function upload(file: File, { fleet, tags, idColumn }: typeof blank) {
  return {
    params: {
      query: { fleet, tags: tags.join(',') || undefined, idColumn: idColumn.trim() || undefined },
    },
    headers: { 'Content-Type': 'text/csv' },
    body: file.name,
    bodySerializer: () => file,
  };
}

function Imported({ result, onClose }: Closable & { result: Schemas['ImportResult'] }) {
  const [isSaved, setIsSaved] = useState(false);

  function save(): void {
    saveFile('device-credentials.json', JSON.stringify(result, null, 2));
    setIsSaved(true);
  }

  return (
    <Dialog
      title={`Enrolled ${plural(result.devices.length, 'device')}`}
      onClose={onClose}
      insistent
    >
      <Stack>
        <Notice tone="warn" title="Their private keys are offered only once.">
          Sublet keeps no copy. The file holds each device's key and certificate, so store it as you
          would a password.
        </Notice>
        <Group justify="flex-end" gap="xs">
          <Button
            variant={isSaved ? 'default' : 'filled'}
            leftSection={<IconDownload size={16} />}
            onClick={save}
          >
            Download credentials
          </Button>
          <ActionButton
            variant="filled"
            disabledBecause={!isSaved && 'Download the credentials first.'}
            onClick={onClose}
          >
            Done
          </ActionButton>
        </Group>
      </Stack>
    </Dialog>
  );
}

export function ImportDialog({ onClose }: Closable) {
  const [chosen, setChosen] = useState<{ file: File; atMs: number }>();
  const forgetChoice = useRef<() => void>(null);

  const form = useForm({
    initial: blank,
    submit(options) {
      if (!chosen) throw refuseField('file', 'Choose a file.');
      return unwrap(api.POST('/devices/import', upload(chosen.file, options)));
    },
  });

  const [options] = useDebouncedValue(form.values, TYPING_PAUSE_MS);
  const preview = useQuery({
    queryKey: ['/devices/import/preview', chosen?.atMs, options],
    queryFn: chosen
      ? () => unwrap(api.POST('/devices/import/preview', upload(chosen.file, options)))
      : skipToken,
    // Live updates must not upload the file again and again.
    staleTime: 'static',
    gcTime: 0,
  });

  function choose(file: File | null): void {
    if (file) setChosen({ file, atMs: Date.now() });
    // Otherwise the browser ignores the same file being chosen again once it is fixed.
    forgetChoice.current?.();
  }

  function whyNotReady(): string | false {
    if (!chosen) return 'Choose a file first.';
    if (preview.isPending || options !== form.values) return 'The file is being checked.';
    return preview.data?.problems.length !== 0 && 'Fix the problems in the file first.';
  }

  if (form.result) return <Imported result={form.result} onClose={onClose} />;

  const isClean = preview.data?.problems.length === 0;
  return (
    <FormDialog
      title="Import devices"
      submitLabel={
        isClean ? `Enrol ${plural(preview.data?.validCount ?? 0, 'device')}` : 'Enrol devices'
      }
      disabledBecause={whyNotReady()}
      form={form}
      onClose={onClose}
      wide
    >
      <FileInput
        label="CSV file"
        placeholder="Choose a file"
        description="One device a row, with a column of ids or MAC addresses. Columns for name, fleet and tags are optional."
        accept=".csv,.tsv,.txt,text/csv"
        leftSection={<IconFileSpreadsheet size={16} aria-hidden />}
        leftSectionPointerEvents="none"
        resetRef={forgetChoice}
        value={chosen?.file ?? null}
        onChange={choose}
      />
      <SimpleGrid cols={{ base: 1, sm: 3 }} spacing="xs">
        <FleetSelect description="For rows that name none." {...form.field('fleet')} />
        <TagsField description="Added to every device." {...form.field('tags')} />
        <TextInput
          label="Id column"
          placeholder="Found automatically"
          description="The heading above the ids."
          {...form.field('idColumn')}
        />
      </SimpleGrid>
      {preview.isLoading && <Loading lines={3} />}
      {preview.error && <Notice tone="bad">{preview.error.message}</Notice>}
      {preview.data && <ImportPreview preview={preview.data} />}
    </FormDialog>
  );
}
