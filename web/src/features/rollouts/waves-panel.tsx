import { Link } from '@tanstack/react-router';
import { type Column, Table } from '../../ui/data-table.tsx';
import { type Rollout, updatingCount, waveName } from '../../ui/domain/rollout/words.ts';
import { Count, Muted } from '../../ui/figures.tsx';
import { Panel } from '../../ui/panel.tsx';
import { Status } from '../../ui/status.tsx';
import { CountsBar, RolloutState } from './progress.tsx';

type Wave = Rollout['waves'][number];

function WaveState({ rollout, wave }: { rollout: Rollout; wave: number }) {
  const { state, soakUntil } = rollout;
  if (wave > rollout.wave) return <Muted>Not begun</Muted>;
  if (wave < rollout.wave || state === 'completed' || state === 'awaiting_approval') {
    return <Status tone="good">Done</Status>;
  }
  if (state === 'running' && soakUntil) return <Status tone="calm">Soaking</Status>;
  return <RolloutState state={state} />;
}

function figure(header: string, countOf: (counts: Wave['counts']) => number): Column<Wave> {
  return {
    header,
    kind: 'figure',
    cell: ({ counts }) => (countOf(counts) > 0 ? <Count value={countOf(counts)} /> : <Muted />),
  };
}

export function WavesPanel({ rollout }: { rollout: Rollout }) {
  const columns: Column<Wave>[] = [
    {
      header: 'Wave',
      cell: ({ wave }) => (
        <Link to="." search={{ wave: String(wave) }} replace resetScroll={false}>
          {waveName(wave)}
        </Link>
      ),
    },
    { header: 'State', cell: ({ wave }) => <WaveState rollout={rollout} wave={wave} /> },
    {
      header: 'Progress',
      width: '28%',
      secondary: true,
      cell: ({ counts }) => <CountsBar counts={counts} />,
    },
    figure('Updated', ({ updated }) => updated),
    figure('Updating', updatingCount),
    figure('Failed', ({ failed }) => failed),
    figure('Devices', ({ total }) => total),
  ];
  return (
    <Panel title="Waves" flush>
      <Table
        label="Waves"
        rows={rollout.waves}
        columns={columns}
        rowKey={({ wave }) => `${wave}`}
      />
    </Panel>
  );
}
