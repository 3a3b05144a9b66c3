import { Text, ThemeIcon } from '@mantine/core';
import { IconCheck } from '@tabler/icons-react';
import type { ReactNode } from 'react';
import type { Schemas } from '../../api/client.ts';
import { plural } from '../../lib/format.ts';
import { RelativeTime } from '../../ui/figures.tsx';
import { Notice } from '../../ui/status.tsx';
import classes from './programs.module.css';
import { isApproved, nameOf, type Program, runningOn } from './words.ts';

interface Step {
  title: string;
  /** What to show once it is done, and otherwise false. */
  done: ReactNode;
  /** What to show while it is the next. */
  awaited: string;
}

function stepsOf(program: Program): Step[] {
  const { uploadedAt, decidedAt, releasedAt, runningCount, deviceCount } = program;
  const isRunning = runningCount > 0;
  return [
    { title: 'Uploaded', done: <RelativeTime at={uploadedAt} />, awaited: '' },
    {
      title: 'Approved',
      done: isApproved(program) && <RelativeTime at={decidedAt} />,
      awaited: 'Waiting for an operator',
    },
    {
      title: 'Released',
      // A device may run an image that nobody recorded.
      done: releasedAt ? <RelativeTime at={releasedAt} /> : isRunning && 'In an image',
      awaited: 'Waiting for a firmware image',
    },
    {
      title: 'Running',
      done: isRunning && `On ${runningOn(program)}`,
      awaited: deviceCount > 0 ? 'Waiting for devices to get it' : 'The task is not placed yet',
    },
  ];
}

export function Progress({ program }: { program: Program }) {
  const steps = stepsOf(program);
  const next = steps.find(({ done }) => !done);
  return (
    <ol className={classes.steps} aria-label={`Progress of ${nameOf(program)}`}>
      {steps.map((step, position) => (
        <li
          key={step.title}
          data-done={step.done ? true : undefined}
          aria-current={step === next ? 'step' : undefined}
        >
          <ThemeIcon radius="xl" size={22} variant={step.done ? 'filled' : 'default'} fz="xs">
            {step.done ? <IconCheck size={14} role="img" aria-label="Done" /> : position + 1}
          </ThemeIcon>
          <div>
            <Text size="sm" fw={500}>
              {step.title}
            </Text>
            <Text size="xs" c="dimmed">
              {step === next ? step.awaited : step.done}
            </Text>
          </div>
        </li>
      ))}
    </ol>
  );
}

/** Why some of a task's devices run none of its programs. */
export function DeviceNotices({ devices }: { devices: Schemas['ProgramDevices'] }) {
  const { noProgram, noMemory, noRoom, unreported } = devices;
  const notices = [
    {
      count: noMemory,
      tone: 'bad',
      title: 'Not enough memory',
      why: "The task's stack and memory do not fit in what is free there.",
    },
    {
      count: noRoom,
      tone: 'bad',
      title: 'No room',
      why: 'More tasks are placed there than the firmware can hold, and the newest wait.',
    },
    {
      count: noProgram,
      tone: 'warn',
      title: 'Not in the firmware yet',
      why: 'It starts when the operator installs an image that holds it.',
    },
    {
      count: unreported,
      tone: 'neutral',
      title: 'No word of it yet',
      why: 'A device says what it holds when it next reports.',
    },
  ] as const;

  return notices
    .filter(({ count }) => count > 0)
    .map(({ count, tone, title, why }) => (
      <Notice key={title} tone={tone} title={`${title} on ${plural(count, 'device')}.`}>
        {why} Stack, memory, code and secrets are not charged there meanwhile.
      </Notice>
    ));
}
