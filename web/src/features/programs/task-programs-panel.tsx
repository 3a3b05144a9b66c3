import { Stack, Text } from '@mantine/core';
import { IconFileCode } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Panel, PanelRow } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { ProgramTable } from './program-table.tsx';
import { DeviceNotices, Progress } from './progress.tsx';
import { UploadDialog } from './upload-dialog.tsx';
import { nameOf } from './words.ts';

const PER_PAGE = 5;

export function TaskProgramsPanel({ task }: { task: Schemas['Task'] }) {
  const mayUpload = useSession().may('programs.upload');
  const { data } = useApi('/tasks/{id}/programs', { path: { id: task.id }, query: { limit: 1 } });
  const latest = data?.items[0];
  const followed = latest?.state === 'uploaded' ? latest : data?.current;

  const upload = (
    <DialogButton
      size="xs"
      disabledBecause={task.archivedAt && 'This task is archived.'}
      dialog={(close) => <UploadDialog task={task.id} current={data?.current} onClose={close} />}
    >
      Upload a program
    </DialogButton>
  );

  return (
    <Panel title="Programs" flush actions={mayUpload && upload}>
      {followed && (
        <PanelRow>
          <Stack gap="sm" py={4}>
            <Text size="sm" fw={600} style={{ overflowWrap: 'anywhere' }}>
              {nameOf(followed)}
            </Text>
            <Progress program={followed} />
            {data?.current && <DeviceNotices devices={data.devices} />}
          </Stack>
        </PanelRow>
      )}
      <ProgramTable
        label="Programs of this task"
        query={{ task: task.id, limit: PER_PAGE }}
        empty={
          <Empty icon={IconFileCode} title="No program yet">
            A program is a WebAssembly module. Once an operator approves it, it is built into the
            firmware of this task's devices.
          </Empty>
        }
      />
    </Panel>
  );
}
