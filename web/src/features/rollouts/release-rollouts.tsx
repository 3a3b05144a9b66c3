import { IconRocket } from '@tabler/icons-react';
import type { Schemas } from '../../api/client.ts';
import type { ActionButtonProps } from '../../ui/buttons.tsx';
import { RollOutButton } from '../../ui/domain/rollout/roll-out-button.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Empty } from '../../ui/states.tsx';
import { RolloutTable } from './rollout-table.tsx';

interface Props {
  release: Schemas['Release'];
}

export function RollOutRelease({ release, ...button }: Props & ActionButtonProps) {
  return (
    <RollOutButton
      {...button}
      release={release.id}
      disabledBecause={release.withdrawnAt && 'It is withdrawn. Restore it first.'}
    />
  );
}

export function ReleaseRolloutsPanel({ release }: Props) {
  return (
    <Panel title="Rollouts" flush>
      <RolloutTable
        compact
        query={{ release: release.id, limit: 5 }}
        empty={<Empty icon={IconRocket} title="It has not been rolled out" />}
      />
    </Panel>
  );
}
