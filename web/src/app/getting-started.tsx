import { Group, Loader, Stack, Text, ThemeIcon, Title } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import { type ReactNode, useState } from 'react';
import type { Schemas } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import { RotateDialog } from '../features/devices/certificate-dialogs.tsx';
import { Credentials } from '../features/devices/credentials.tsx';
import { EnrolDialog } from '../features/devices/enrol-dialog.tsx';
import { NewTaskDialog } from '../features/tasks/task-dialogs.tsx';
import { NewTenantDialog } from '../features/tenants/tenant-dialogs.tsx';
import { ActionButton } from '../ui/buttons.tsx';
import { PlaceDialog } from '../ui/domain/placements.tsx';
import { Page } from '../ui/page.tsx';
import { Panel, PanelRow } from '../ui/panel.tsx';

interface StepProps {
  number: number;
  title: string;
  about: string;
  /** What was made, once the step is done. */
  done?: string | undefined;
  action?: ReactNode;
  children?: ReactNode;
}

function Step({ number, title, about, done, action, children }: StepProps) {
  return (
    <PanelRow>
      <Group align="flex-start" wrap="nowrap" py={6}>
        <ThemeIcon radius="xl" size={26} variant={done ? 'filled' : 'default'} fz="xs" fw={600}>
          {done ? <IconCheck size={15} role="img" aria-label="Done" /> : number}
        </ThemeIcon>
        <Stack flex={1} miw={0} gap="sm">
          <Group justify="space-between">
            <div style={{ flex: '1 1 200px' }}>
              <Title order={2}>{title}</Title>
              <Text size="sm" c="dimmed">
                {done ?? about}
              </Text>
            </div>
            {!done && action}
          </Group>
          {children}
        </Stack>
      </Group>
    </PanelRow>
  );
}

type DialogName = 'tenant' | 'task' | 'device' | 'placement' | 'credentials';

/** Takes an empty installation to its first report. Progress is read from what exists. */
export default function GettingStarted() {
  const first = { query: { limit: 1 } };
  const tenant = useApi('/tenants', first).data?.items[0];
  const task = useApi('/tasks', first).data?.items[0];
  const device = useApi('/devices', first).data?.items[0];
  const placement = useApi('/placements', first).data?.items[0];

  const [enrolment, setEnrolment] = useState<Schemas['Enrolment']>();
  const [open, setOpen] = useState<DialogName>();
  const close = () => setOpen(undefined);
  const hasCredentials =
    enrolment !== undefined && enrolment.id === (placement?.device ?? enrolment.id);

  function keep(issued: Schemas['Enrolment']): void {
    setEnrolment(issued);
    close();
  }

  function opener(name: DialogName, label: string, waitsFor?: string | false) {
    return (
      <ActionButton variant="filled" disabledBecause={waitsFor} onClick={() => setOpen(name)}>
        {label}
      </ActionButton>
    );
  }

  return (
    <Stack maw={820} mx="auto">
      <Page
        title="Welcome to Sublet"
        description="Five steps to your first metered report. Any computer can stand in for the device."
      >
        <Panel flush>
          <Step
            number={1}
            title="Add a tenant"
            about="A customer who leases CPU time."
            done={tenant?.name}
            action={opener('tenant', 'New tenant')}
          />
          <Step
            number={2}
            title="Give it a task"
            about="A workload whose ticks are counted."
            done={task && `${task.id}, for ${task.tenantName}`}
            action={opener('task', 'New task', !tenant && 'Add a tenant first.')}
          />
          <Step
            number={3}
            title="Enrol a device"
            about="It gets a certificate of its own."
            done={device?.id}
            action={opener('device', 'Enrol device')}
          />
          <Step
            number={4}
            title="Place the task on the device"
            about="Ticks are billable only where a task is placed."
            done={placement && `${placement.task} on ${placement.device}`}
            action={opener(
              'placement',
              'Place task',
              !(task && device) && 'Add a task and a device first.',
            )}
          />
          <Step
            number={5}
            title="Send the first report"
            about="This page turns into your overview when it arrives."
            action={
              hasCredentials && placement ? (
                <Loader size="xs" type="dots" role="img" aria-label="Waiting" />
              ) : (
                opener('credentials', 'Issue credentials', !placement && 'Place a task first.')
              )
            }
          >
            {hasCredentials && (
              <Credentials
                enrolment={enrolment}
                placement={placement}
                withCommand={Boolean(placement)}
              />
            )}
          </Step>
        </Panel>
      </Page>
      {open === 'tenant' && <NewTenantDialog onClose={close} />}
      {open === 'task' && <NewTaskDialog tenant={tenant?.id} onClose={close} />}
      {open === 'device' && <EnrolDialog onIssued={keep} onClose={close} />}
      {open === 'placement' && (
        <PlaceDialog task={task?.id} device={enrolment?.id ?? device?.id} onClose={close} />
      )}
      {open === 'credentials' && placement && (
        <RotateDialog device={placement.device} onIssued={keep} onClose={close} />
      )}
    </Stack>
  );
}
