import { Code, Group, Stack } from '@mantine/core';
import { api, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { ExportButton } from '../../ui/buttons.tsx';
import { type Closable, Dialog } from '../../ui/dialogs.tsx';
import { Bytes, Time } from '../../ui/figures.tsx';
import { Facts } from '../../ui/panel.tsx';
import { isApproved, nameOf, type Program } from './words.ts';

export function ProgramFacts({ program }: { program: Program }) {
  const { id, sha256, imports, uploadedAt, uploadedBy, decidedAt, decidedBy } = program;
  const when = (at: string, by: string | null) => (
    <>
      <Time at={at} /> {by && `by ${by}`}
    </>
  );

  return (
    <Facts
      facts={{
        Id: <Code>{id}</Code>,
        'SHA-256': <Code style={{ wordBreak: 'break-all' }}>{sha256}</Code>,
        Child: program.child === null ? undefined : `${program.child}, ${program.copies} at a time`,
        'Host calls': imports.join(', ') || 'None',
        Needs: program.needs.join(', ') || undefined,
        Code: (
          <>
            <Bytes value={program.codeBytes} />, in a file of <Bytes value={program.fileBytes} />
          </>
        ),
        Stack: <Bytes value={program.stackBytes} />,
        Memory: (
          <>
            <Bytes value={program.memoryBytes} />, of which the module takes{' '}
            <Bytes value={program.minMemoryBytes} />
          </>
        ),
        Uploaded: when(uploadedAt, uploadedBy),
        Decided: decidedAt ? when(decidedAt, decidedBy) : undefined,
      }}
    />
  );
}

export function DetailsDialog({ program, onClose }: Closable & { program: Program }) {
  const { id, task, state } = program;
  const isStored = state === 'uploaded' || isApproved(program);
  const mayDownload = useSession().may('programs.upload') && isStored;
  const fetchModule = () =>
    unwrap(api.GET('/programs/{id}/module', { params: { path: { id } }, parseAs: 'blob' }));

  return (
    <Dialog title={`${nameOf(program)} for ${task}`} wide onClose={onClose}>
      <Stack>
        <ProgramFacts program={program} />
        {mayDownload && (
          <Group justify="flex-end">
            <ExportButton
              label="Download"
              fileName={`${task}-${id}.wasm`}
              fetchFile={fetchModule}
            />
          </Group>
        )}
      </Stack>
    </Dialog>
  );
}
