import type { Schemas } from '../api/client.ts';
import { useSession } from '../api/session.ts';
import { TaskAttestationPanel } from '../features/attestation/task-attestation.tsx';
import { TaskGrantsPanels } from '../features/grants/grant-panels.tsx';
import { TaskMessagePanels } from '../features/messages/task-message-panels.tsx';
import { StandingPanel } from '../features/placing/standing-panel.tsx';
import { TaskProgramsPanel } from '../features/programs/task-programs-panel.tsx';
import { TaskRequestsPanel } from '../features/requests/task-requests-panel.tsx';
import { TaskSecretsPanel } from '../features/secrets/task-secrets-panel.tsx';
import { archivedReason, TaskPage } from '../features/tasks/task-page.tsx';

function OtherPanels({ task }: { task: Schemas['Task'] }) {
  const isStaff = useSession().may('fleet.read');
  // A tenant comes for its task's messages. Staff see only their quota.
  const messages = <TaskMessagePanels task={task.id} disabledBecause={archivedReason(task)} />;
  return (
    <>
      {!isStaff && messages}
      <TaskProgramsPanel task={task} />
      <TaskAttestationPanel task={task.id} />
      <TaskGrantsPanels task={task.id} />
      <TaskSecretsPanel task={task} />
      {isStaff && messages}
      <TaskRequestsPanel task={task} />
      {isStaff && <StandingPanel of={{ task: task.id }} disabledBecause={archivedReason(task)} />}
    </>
  );
}

export default function TaskPageWithPanels() {
  return <TaskPage panels={(task) => <OtherPanels task={task} />} />;
}
