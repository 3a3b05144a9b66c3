import type { Schemas } from '../api/client.ts';
import { useSession } from '../api/session.ts';
import { StandingPanel } from '../features/placing/standing-panel.tsx';
import { TaskRequestsPanel } from '../features/requests/task-requests-panel.tsx';
import { archivedReason, TaskPage } from '../features/tasks/task-page.tsx';

function PlacingPanels({ task }: { task: Schemas['Task'] }) {
  const isStaff = useSession().may('fleet.read');
  return (
    <>
      <TaskRequestsPanel task={task} />
      {isStaff && <StandingPanel of={{ task: task.id }} disabledBecause={archivedReason(task)} />}
    </>
  );
}

export default function TaskPageWithPlacing() {
  return <TaskPage panels={(task) => <PlacingPanels task={task} />} />;
}
