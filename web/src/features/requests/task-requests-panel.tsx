import { IconInbox } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { DialogButton } from '../../ui/dialogs.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { AskForPlaceDialog, AskForTierDialog } from './ask-dialogs.tsx';
import { RequestTable } from './request-table.tsx';

const askDialogs = { 'Request a tier': AskForTierDialog, 'Request a place': AskForPlaceDialog };

/** A tenant asks from here. Staff see it once there is something in it. */
export function TaskRequestsPanel({ task }: { task: Schemas['Task'] }) {
  const { tenant } = useSession();
  const query = { task: task.id, limit: 5 };
  const total = useApi('/requests', { query }).data?.total;
  if (!tenant && !total) return null;

  const buttons = Object.entries(askDialogs).map(([label, Ask]) => (
    <DialogButton
      key={label}
      size="xs"
      disabledBecause={task.archivedAt && 'This task is archived.'}
      dialog={(close) => <Ask task={task} onClose={close} />}
    >
      {label}
    </DialogButton>
  ));

  return (
    <Panel title="Requests" flush actions={tenant && buttons}>
      <RequestTable
        label="Requests for this task"
        query={query}
        empty={
          <Empty icon={IconInbox} title="No requests for this task">
            Ask the operator for another tier, or for a place on more devices.
          </Empty>
        }
      />
    </Panel>
  );
}
