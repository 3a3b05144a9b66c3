import { Stack, TextInput } from '@mantine/core';
import { api, type Schemas, unwrap } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatShare } from '../../lib/format.ts';
import { type Closable, DialogButton, FormDialog } from '../../ui/dialogs.tsx';
import { Bytes, Count, Muted } from '../../ui/figures.tsx';
import { Facts, Panel } from '../../ui/panel.tsx';
import { Loaded } from '../../ui/states.tsx';
import { Notice } from '../../ui/status.tsx';
import { toast } from '../../ui/toast.ts';
import { wholeNumber } from '../../ui/typed-values.ts';
import { useForm } from '../../ui/use-form.ts';
import { usePolling } from './use-polling.ts';

type Quota = Schemas['MessageQuota'];

const POLL_MS = 5000;

function QuotaDialog({ task, quota, onClose }: Closable & { task: string; quota: Quota }) {
  const form = useForm({
    initial: { bytesPerHour: String(quota.bytesPerHour) },
    submit({ bytesPerHour }) {
      const params = { path: { id: task } };
      const body = { bytesPerHour: wholeNumber('bytesPerHour', bytesPerHour) };
      return unwrap(api.PUT('/tasks/{id}/message-quota', { params, body }));
    },
    onDone() {
      toast(`Changed the quota of ${task}.`);
      onClose();
    },
  });
  return (
    <FormDialog title={`Message quota of ${task}`} form={form} submitLabel="Save" onClose={onClose}>
      <TextInput
        label="Bytes an hour, on each device"
        description="A message or log line costs its payload and 32 bytes. Zero lets none out."
        inputMode="numeric"
        data-autofocus
        {...form.field('bytesPerHour')}
      />
    </FormDialog>
  );
}

function QuotaFacts({ quota: { bytesPerHour, busiest, lastDay } }: { quota: Quota }) {
  return (
    <Stack gap="sm" maw={560}>
      {bytesPerHour === 0 && (
        <Notice tone="warn" title="Switched off.">
          Nothing that the task publishes or logs leaves its devices.
        </Notice>
      )}
      <Facts
        facts={{
          'Each device, an hour': <Bytes value={bytesPerHour} />,
          'Most in use': busiest ? (
            `${formatShare(busiest.usedBytes, bytesPerHour)} on ${busiest.device}`
          ) : (
            <Muted>None at present</Muted>
          ),
          Received: (
            <>
              <Count value={lastDay.stored} /> (<Bytes value={lastDay.storedBytes} />)
            </>
          ),
          'Dropped on devices': <Count value={lastDay.droppedOnDevices} />,
          'Dropped by the server': <Count value={lastDay.droppedByServer} />,
        }}
      />
    </Stack>
  );
}

interface QuotaPanelProps {
  task: string;
  disabledBecause: string | null;
}

export function QuotaPanel({ task, disabledBecause }: QuotaPanelProps) {
  const { may } = useSession();
  const source = useApi('/tasks/{id}/message-quota', { path: { id: task } });
  usePolling('/tasks/{id}/message-quota', POLL_MS);
  const quota = source.data;

  const privacy = may('messages.own') ? '' : ' Only its tenant can read what the task says.';
  return (
    <Panel
      title="Message quota"
      description={`Counts are of the last 24 hours.${privacy}`}
      actions={
        may('tasks.write') &&
        quota && (
          <DialogButton
            size="xs"
            disabledBecause={disabledBecause}
            dialog={(close) => <QuotaDialog task={task} quota={quota} onClose={close} />}
          >
            Set quota
          </DialogButton>
        )
      }
    >
      <Loaded source={source}>{(loaded) => <QuotaFacts quota={loaded} />}</Loaded>
    </Panel>
  );
}
