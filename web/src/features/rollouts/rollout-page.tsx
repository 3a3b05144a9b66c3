import { Link, useParams } from '@tanstack/react-router';
import { useFleets } from '../../api/directory.ts';
import { useApi } from '../../api/queries.ts';
import { useSession } from '../../api/session.ts';
import { formatCount, plural } from '../../lib/format.ts';
import { Found } from '../../ui/dead-ends.tsx';
import { releaseName } from '../../ui/domain/release-names.tsx';
import { type Rollout, rolloutStates, updatingCount } from '../../ui/domain/rollout/words.ts';
import { Count, Duration, RelativeTime, Time } from '../../ui/figures.tsx';
import { Page } from '../../ui/page.tsx';
import { Columns, Facts, Panel } from '../../ui/panel.tsx';
import { Stat, Stats } from '../../ui/stats.tsx';
import { Dot, Notice } from '../../ui/status.tsx';
import { RolloutActions } from './actions.tsx';
import { DevicesPanel } from './devices-panel.tsx';
import { HistoryPanel } from './history-panel.tsx';
import { RolloutState } from './progress.tsx';
import { Standing } from './standing.tsx';
import { ApproveButton } from './step-button.tsx';
import { WavesPanel } from './waves-panel.tsx';

interface Props {
  rollout: Rollout;
}

function StateLink({ state, children }: { state: string; children: string }) {
  return (
    <Link to="." search={{ state }} replace resetScroll={false}>
      {children}
    </Link>
  );
}

function Totals({ rollout: { counts, settings } }: Props) {
  const { updated, total, crashing, failed, queued, skipped, cancelled } = counts;
  return (
    <Stats>
      <Stat
        label="Updated"
        marker={<Dot tone="good" />}
        value={<Count value={updated} />}
        note={
          crashing > 0 ? (
            <StateLink state="crashing">{`${formatCount(crashing)} with more crashes`}</StateLink>
          ) : (
            `Of ${plural(total, 'device')}`
          )
        }
      />
      <Stat
        label="Updating"
        marker={<Dot tone="calm" />}
        value={<Count value={updatingCount(counts)} />}
        note={`At most ${formatCount(settings.maxConcurrent)} at once`}
      />
      <Stat
        label="Failed"
        marker={<Dot tone="bad" />}
        value={<Count value={failed} />}
        note={failed > 0 && <StateLink state="failed">See why</StateLink>}
      />
      <Stat
        label="Waiting"
        value={<Count value={queued} />}
        note={cancelled > 0 && `${formatCount(cancelled)} cancelled`}
      />
      <Stat
        label="Left out"
        value={<Count value={skipped} />}
        note={skipped > 0 && <StateLink state="skipped">See why</StateLink>}
      />
    </Stats>
  );
}

function Details({ rollout: { release, fleet, tag, returnOf, settings, finishedAt } }: Props) {
  const fleets = useFleets();
  return (
    <Panel title="Details">
      <Facts
        facts={{
          Release: release ? (
            <Link to="/releases/$id" params={{ id: release.id }}>
              {releaseName(release)}
            </Link>
          ) : (
            "Each device's previous one"
          ),
          Fleet: fleet ? (
            <Link to="/fleets/$id" params={{ id: fleet }}>
              {fleets.nameOf(fleet)}
            </Link>
          ) : undefined,
          Tag: tag ?? undefined,
          Undoes: returnOf ? (
            <Link to="/rollouts/$id" params={{ id: returnOf }}>
              An earlier rollout
            </Link>
          ) : undefined,
          'After each wave': (
            <>
              <Duration ms={settings.soakSeconds * 1000} /> soak
              {settings.needsApproval && ', then approval'}
            </>
          ),
          'Halts above': `${settings.failurePercent}% failed, from ${plural(settings.minSample, 'result')}`,
          Timeout: <Duration ms={settings.timeoutSeconds * 1000} />,
          'Waits for sleepers': <Duration ms={settings.waitSeconds * 1000} />,
          Ended: finishedAt ? <Time at={finishedAt} /> : undefined,
        }}
      />
    </Panel>
  );
}

function RolloutView({ rollout }: Props) {
  const { id, name, state, createdAt, createdBy } = rollout;
  const mayChange = useSession().may('fleet.write');
  return (
    <Page
      title={name}
      parent={{ label: 'Rollouts', to: '/rollouts' }}
      badges={<RolloutState state={state} />}
      description={
        <>
          Started <RelativeTime at={createdAt} /> by {createdBy}.
        </>
      }
      actions={mayChange && <RolloutActions rollout={rollout} />}
    >
      <Notice tone={rolloutStates[state].tone} action={<ApproveButton rollout={rollout} />}>
        <Standing rollout={rollout} />
        {state === 'halted' && ' No further device is offered the update.'}
      </Notice>
      <Totals rollout={rollout} />
      <Columns main={<WavesPanel rollout={rollout} />} side={<Details rollout={rollout} />} />
      <DevicesPanel rollout={rollout} />
      <HistoryPanel id={id} />
    </Page>
  );
}

export default function RolloutPage() {
  const { id } = useParams({ from: '/shell/rollouts/$id' });
  const source = useApi('/rollouts/{id}', { path: { id } });
  return <Found source={source}>{(rollout) => <RolloutView rollout={rollout} />}</Found>;
}
