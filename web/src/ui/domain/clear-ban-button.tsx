import { api, unwrap } from '../../api/client.ts';
import { useSession } from '../../api/session.ts';
import { plural } from '../../lib/format.ts';
import { ConfirmButton } from '../dialogs.tsx';

interface ClearBanProps {
  task: string;
  /** Without it, every device that has banned the task by itself. */
  device?: string;
  disabledBecause?: string | false;
}

export function ClearBanButton({ task, device, disabledBecause }: ClearBanProps) {
  if (!useSession().may('fleet.write')) return null;

  async function clear(): Promise<string> {
    const { devices } = await unwrap(api.POST('/automatic-bans/clear', { body: { task, device } }));
    return `Asked ${plural(devices, 'device')} to run ${task} again.`;
  }

  return (
    <ConfirmButton
      label={device ? 'Clear' : 'Clear everywhere'}
      size="compact-xs"
      disabledBecause={disabledBecause}
      title={`Clear the automatic ban of ${task} on ${device ?? 'every device'}?`}
      confirmLabel="Clear ban"
      danger={false}
      action={clear}
    >
      The task runs again, and another crash bans it again. An operator's ban stays in force.
    </ConfirmButton>
  );
}
